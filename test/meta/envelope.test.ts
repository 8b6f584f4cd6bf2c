import { expect, test } from "vitest";
import { openEnvelope, readContents } from "../../src/meta/envelope.ts";
import { Json } from "../../src/wire/json.ts";

function read(input, parameters = ["a", "b"]) {
  const tool = {
    name: "t",
    inputSchema: { type: "object", properties: Object.fromEntries(parameters.map((name) => [name, {}])) },
  };
  const envelope = openEnvelope(Json.of(input));
  const { args, select } = readContents(envelope, "s__t", "s", tool);
  return { tool: envelope.tool, args: args.value, ...(select && { select }) };
}

const tool = "s__t";
const args = { a: 1, b: 2 };

test.each([
  { tool, args },
  { tool, args: JSON.stringify(args, null, 2) },
  { tool, args: JSON.stringify(JSON.stringify(args)) },
  { tool, arguments: args },
  { tool, params: args, args: {} },
  { tool, ...args },
  { tool, args: null, select: null, ...args },
  { tool, args: { a: 1 }, b: 2 },
  { tool, args, server: "S" },
  { tool, args: { args } },
  { tool, args: { tool: "T", arguments: args } },
  { name: tool, arguments: args },
  { args: { tool, args } },
  { arguments: JSON.stringify({ tool, arguments: args }) },
])("%j is understood", (input) => {
  expect(read(input)).toEqual({ tool, args });
});

test.each([{ tool }, { tool, args: null }, { tool, args: "" }, { tool, args: "{}" }])(
  "%j has no arguments",
  (input) => {
    expect(read(input)).toEqual({ tool, args: {} });
  },
);

test.each([
  [{ tool, args: ["-l"], command: "ls" }, ["command", "args"], { args: ["-l"], command: "ls" }],
  [{ tool, args: { args: { x: 1 } } }, ["args"], { args: { x: 1 } }],
  [{ tool, arguments: { x: 1 } }, ["arguments"], { arguments: { x: 1 } }],
  [{ tool, args: { tool: "hammer", args: {} } }, ["tool", "args"], { tool: "hammer", args: {} }],
  [{ tool, args: { args: { x: 1 } } }, [], { args: { x: 1 } }],
  [{ tool, server: "s" }, ["server"], { server: "s" }],
  [{ tool, args: { select: "id" } }, ["select"], { select: "id" }],
])("in %j, a tool with the parameters %j gets its own", (input, parameters, expected) => {
  expect(read(input, parameters)).toEqual({ tool, args: expected });
});

test("select is found at either level", () => {
  for (const input of [
    { tool, args, select: "x" },
    { args: { tool, args }, select: "x" },
    { tool, args: { tool, args, select: "x" } },
  ]) {
    expect(read(input)).toEqual({ tool, args, select: "x" });
  }
});

test.each([
  [{}, '"tool" must be'],
  [{ tool: 5, args }, '"tool" must be'],
  [{ args: { tool, args }, b: 3 }, '"tool" must be'],
  [{ tool, args: '{"a": 1' }, "holds none"],
  [{ tool, args: [1] }, "must be a JSON object"],
  [{ tool, args, arguments: { a: 2 } }, "given twice"],
  [{ tool, args, a: 2 }, '"a" stands beside'],
  [{ tool, args, timeout: 5 }, '"timeout" stands beside'],
  [{ tool, args, server: "other" }, '"server" stands beside'],
  [{ tool, args: { tool: "s__other", args } }, "two different tools"],
  [{ tool, select: "id" }, "could be the tool's parameter", ["select"]],
])("%j is refused, with the right shape", (input, problem, parameters) => {
  expect(() => read(input, parameters)).toThrow(problem);
  expect(() => read(input, parameters)).toThrow('{"tool": ');
});
