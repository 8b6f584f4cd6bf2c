import type { OwnTools } from "../../gateway/gateway.ts";
import { META_TOOL_NAMES } from "../definitions.ts";
import { FACADE_TOOLS, RESULT_TOOL } from "./definitions.ts";

/** The built-in `facade` server. What its tools do is loaded when the first is called. */
export const OWN_TOOLS: OwnTools = {
  server: "facade",
  tools: FACADE_TOOLS,
  alwaysAllowed: RESULT_TOOL,
  reserved: [...META_TOOL_NAMES, RESULT_TOOL],
  call: async (...call) => (await import("./handlers.ts")).callOwnTool(...call),
};
