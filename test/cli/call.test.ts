import { spawn } from "node:child_process";
import { once } from "node:events";
import { text as readText } from "node:stream/consumers";
import { expect, test } from "vitest";
import { confirm } from "../../src/gateway/confirm.ts";
import { Json } from "../../src/wire/json.ts";
import { run } from "../support/host.ts";
import { FACADE, isRunning, sandbox } from "../support/sandbox.ts";

function setUp(options, settings) {
  const box = sandbox();
  const mock = box.mock(options);
  box.configure({ a: { upstream: mock.upstream, ...settings } });
  const answering = (given, ...more) => {
    const result = typeof given === "string" ? given : JSON.stringify(given);
    return run(box, ["call", "a__raw", JSON.stringify({ result }), ...more]);
  };
  return { box, mock, answering };
}

const text = (text) => ({ type: "text", text });

test("piped text is as it came, less escape codes, and the server is stopped", async () => {
  const { mock, answering } = setUp();
  const printed = await answering({ content: [text("a,é\r\n\tb\0\f \x1b[31mred\x1b]0;title\x07")] });
  expect(printed).toEqual({ status: 0, stdout: "a,é\r\n\tb\0\f red", stderr: "" });
  expect(mock.pids().map(isRunning)).toEqual([false]);
});

test("other blocks get a note on stderr, and an error result exits 1", async () => {
  const content = [text("one"), { type: "image", mimeType: "image/png", data: "AAAA" }, text("two")];
  expect(await setUp().answering({ content, isError: true })).toEqual({
    status: 1,
    stdout: "one\ntwo",
    stderr: "[image, image/png, 3 bytes: see it with --json]\n",
  });
});

test("big integers survive both ways, from JSON as an editor saves it", async () => {
  const { box, answering } = setUp();
  const result = '{"content":[],"structuredContent":{"id":12345678901234567891}}';
  expect((await answering(result, "--json")).stdout).toBe(`${result}\n`);
  expect((await answering(result)).stdout).toBe('{"id":12345678901234567891}\n');
  const input = '\uFEFF{\r\n  "id": 12345678901234567891\r\n}\r\n';
  expect((await run(box, ["call", "a__line", "-"], { input })).stdout).toContain('"id": 12345678901234567891');
});

test("a result is whole, whatever maxResultChars says", async () => {
  const { box } = setUp({}, { maxResultChars: 2000 });
  expect((await run(box, ["call", "a__big", '{"size":3000000}'])).stdout.length).toBe(3_000_000);
});

test.each([
  ["{name:value}", "", "not JSON"],
  ["[1]", "", "must be a JSON object"],
  ["-", "", "are empty"],
  ["-", Buffer.from('{"a":"\xe9"}', "latin1"), "not UTF-8"],
])("bad arguments start nothing: %s (%#)", async (args, input, words) => {
  const { box, mock } = setUp();
  expect(await run(box, ["call", "a__echo", args], { input })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(words),
  });
  expect(mock.pids()).toEqual([]);
});

test("policy holds, and with no terminal no questions are offered", async () => {
  const { box, mock } = setUp({}, { deny: ["echo"] });
  expect(await run(box, ["call", "a__echo"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not allowed"),
  });
  expect(mock.calls()).toEqual([]);
  expect(mock.seen("initialize")[0].params.capabilities).toEqual({});
});

test("a reader that leaves early is no failure", async () => {
  const { box } = setUp();
  const child = spawn(process.execPath, [FACADE, "call", "a__big", '{"size":3000000}'], { env: box.env });
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await Promise.all([readText(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
});

test.skipIf(process.platform === "win32")("a signal stops even a stubborn server", async () => {
  const { box, mock } = setUp({ stubborn: true });
  const child = spawn(process.execPath, [FACADE, "call", "a__hang"], { env: box.env });
  await expect.poll(mock.calls).toHaveLength(1);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([130, null]);
  await expect.poll(() => mock.pids().some(isRunning)).toBe(false);
});

test("--select prints what it picks, fails if that is nothing, and runs nothing if it is malformed", async () => {
  const { mock, answering } = setUp();
  const result = { content: [text('{"items":[{"id":1,"name":"x"}]}')] };
  for (const malformed of ["items[", ""]) expect((await answering(result, "--select", malformed)).status).toBe(2);
  expect(mock.pids()).toEqual([]);
  expect(await answering(result, "--select", "items[0].name")).toEqual({ status: 0, stdout: '"x"', stderr: "" });
  expect(await answering(result, "--select", "itmes")).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("matched nothing"),
  });
  const failure = { content: [text("no such thing")], isError: true };
  expect(await answering(failure, "--select", "items")).toEqual({ status: 1, stdout: "no such thing", stderr: "" });
});

test.each([
  [true, /not run: you declined\.$/],
  [false, /the user declined\. Don't/],
])("a declined confirmation is worded for its reader (the user: %s)", async (isUser, words) => {
  const caller = {
    reader: isUser ? "user" : undefined,
    capabilities: { elicitation: {} },
    ask: async () => Json.of({ action: "decline" }),
  };
  await expect(confirm("a__echo", Json.of({}), caller)).rejects.toThrow(words);
});
