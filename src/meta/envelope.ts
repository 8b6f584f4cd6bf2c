import { GatewayError } from "../gateway/error.ts";
import { SEPARATOR } from "../gateway/names.ts";
import { parameterNames } from "../schema/coerce.ts";
import { signature } from "../schema/signature.ts";
import { type Fields, Json } from "../wire/json.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { RESULT_TOOL } from "./facade/definitions.ts";

// The input of `call` is an envelope around another tool's arguments, and models get its shape wrong in many ways.
// What can mean only one thing is repaired. The rest is refused, and no argument is ever dropped.

export interface Envelope {
  tool: string;
  /** All else that came with the name. */
  rest: Json;
}

export interface Contents {
  args: Json;
  select: string | undefined;
}

const SHAPE = '{"tool": "<a name from discover>", "args": {"<parameter>": <value>}}';
/** What models put the arguments under, in place of `args`. */
const WRAPPERS: readonly string[] = ["args", "arguments", "params", "parameters", "input"];

/** Finds the tool's name, which is needed to make sense of the rest. */
export function openEnvelope(input: Json): Envelope {
  const members = input.members();
  const tool = members.get("tool")?.string?.trim();
  if (tool) return { tool, rest: input.with({ tool: undefined }) };
  const wrapper = WRAPPERS.find((key) => members.has(key));
  const wrapped = wrapper === undefined ? undefined : asObject(members.get(wrapper));
  const others = [...members.keys()].filter((key) => key !== wrapper && key !== "select");
  // The shape of `tools/call` itself.
  const name = others.length === 1 ? members.get("name")?.string : undefined;
  if (name) return { tool: name, rest: input.with({ name: undefined }) };
  // The whole call, nested one level too deep.
  const select = members.get("select");
  if (wrapped?.get("tool") && others.length === 0 && !(select && wrapped.get("select"))) {
    return openEnvelope(select ? wrapped.with({ select }) : wrapped);
  }
  throw new GatewayError(`Nothing was run: "tool" must be a tool's name. The shape is ${SHAPE}.`);
}

/** The name to look up: a `server` beside a bare name says where the tool is, if there is such a server. */
export function qualifiedName({ tool, rest }: Envelope, isServer: (name: string) => boolean): string {
  const server = rest.get("server")?.string;
  return server && !tool.includes(SEPARATOR) && isServer(server) ? server + SEPARATOR + tool : tool;
}

/** Sorts what came with the name into the tool's arguments and `select`. */
export function readContents(envelope: Envelope, name: string, server: string, tool: ToolDefinition): Contents {
  const members = envelope.rest.members();
  const parameters = parameterNames(tool.inputSchema);
  const refuse = (problem: string): never => {
    throw new GatewayError(
      `Nothing was run: ${problem}. The shape is ${SHAPE}, and the tool is ${signature(name, tool)}.`,
    );
  };

  let args: Json | undefined;
  let select: string | undefined;
  const beside: Fields = Object.create(null);
  members.forEach((value, key) => {
    // A tool's own parameter of the same name comes first, except for an `args` that looks like ours.
    const isWrapper =
      WRAPPERS.includes(key) && (!parameters.has(key) || (key === "args" && asObject(value) !== undefined));
    if (isWrapper) {
      const object =
        asObject(value) ??
        refuse(`"${key}" must be a JSON object${value.kind === "string" ? ", and this string holds none" : ""}`);
      if (args?.members().size && object.members().size > 0) refuse("the arguments are given twice");
      if (!args?.members().size) args = object;
    } else if (key === "select") {
      if (value.kind !== "string" && value.kind !== "null") {
        refuse('"select" must be a JMESPath expression; put a parameter of that name inside "args"');
      }
      select = value.string?.trim() || undefined;
    } else if (key !== "server" || parameters.has(key) || value.string?.toLowerCase() !== server.toLowerCase()) {
      beside[key] = value;
    }
  });

  const strays = Object.keys(beside);
  if (select && parameters.has("select") && !args && name !== RESULT_TOOL) {
    refuse('"select" could be the tool\'s parameter or the gateway\'s; give "args" too');
  }
  if (args?.members().size) {
    const unclear = strays.find((key) => !parameters.has(key) || args?.get(key));
    if (unclear !== undefined) refuse(`"${unclear}" stands beside "args"`);
  }
  const given = strays.length > 0 ? (args ?? Json.EMPTY).with(beside) : (args ?? Json.EMPTY);
  if (!isNestedEnvelope(given, parameters)) return { args: given, select };

  const inner = given.get("tool")?.string?.toLowerCase();
  if (inner !== undefined && ![envelope.tool, name, tool.name].some((own) => own.toLowerCase() === inner)) {
    refuse("two different tools are named");
  }
  const contents = readContents({ tool: envelope.tool, rest: given.with({ tool: undefined }) }, name, server, tool);
  if (select && contents.select) refuse('"select" is given twice');
  return { args: contents.args, select: select ?? contents.select };
}

/** Whether the arguments are one more envelope. A tool that declares nothing may really want such keys. */
function isNestedEnvelope(args: Json, parameters: ReadonlyMap<string, unknown>): boolean {
  const wrapper = args.get("args") ? "args" : "arguments";
  const inner = args.get(wrapper);
  if (!inner || !asObject(inner)) return false;
  const keys = [...args.members().keys()];
  const onlyOurs = keys.every((key) => [wrapper, "tool", "select"].includes(key) && !parameters.has(key));
  return onlyOurs && (parameters.size > 0 || keys.includes("tool"));
}

/** An object, also where it came as JSON text. Null and the empty string stand for no arguments. */
export function asObject(value: Json | undefined): Json | undefined {
  if (!value || value.kind === "object") return value;
  const text = value.string?.trim();
  if (value.kind === "null" || text === "") return Json.EMPTY;
  return text === undefined ? undefined : asObject(Json.fromText(text));
}
