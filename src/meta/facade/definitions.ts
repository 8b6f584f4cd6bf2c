import type { ToolDefinition } from "../../wire/protocol.ts";
import { ALWAYS_LOAD, CALL_PARAMETERS, READ_ONLY } from "../definitions.ts";

export const RESULT_TOOL = "facade__result";
export const READ_TOOL = "facade__read";

/** The size of the built-in tools' answers where the config sets none. */
export const DEFAULT_ANSWER_CHARS = 40_000;

const STRING = { type: "string" };
const INTEGER = { type: "integer" };

export const FACADE_TOOLS: ToolDefinition[] = [
  {
    name: "status",
    description: "Show the gateway's servers: running, idle or down, and the cause of a failure.",
    inputSchema: { type: "object", properties: {} },
    annotations: READ_ONLY,
  },
  {
    name: "restart",
    description: "Restart one of the gateway's servers. It loses its state, and its open calls fail.",
    inputSchema: { type: "object", properties: { server: STRING }, required: ["server"] },
    annotations: { destructiveHint: true },
  },
  {
    name: "result",
    description: "Read a stored result (res_…) by character offset, grep, or a JMESPath select.",
    inputSchema: {
      type: "object",
      properties: { handle: STRING, offset: INTEGER, limit: INTEGER, grep: STRING, select: STRING },
      required: ["handle"],
    },
    annotations: READ_ONLY,
    _meta: ALWAYS_LOAD,
  },
  {
    name: "read",
    description: "Like call, but only for tools that discover marks [read]. Prefer it for those.",
    inputSchema: CALL_PARAMETERS,
    annotations: READ_ONLY,
    _meta: ALWAYS_LOAD,
  },
  {
    name: "run",
    description:
      "Run JavaScript that loops over, joins or filters tools: await call(tool, args), and return only what you need. " +
      "`code` is the body of an async function. call() resolves to the structured content, else parsed JSON, else " +
      "text, and throws on an error. It also has discover(query) and console.log, but no files, network or modules.",
    inputSchema: { type: "object", properties: { code: STRING }, required: ["code"] },
  },
];
