import { resolve } from "node:path";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { adoptTools } from "../tools/adopt.ts";
import { SdkServer } from "../tools/sdk-server.ts";
import type { ToolDeclaration } from "../tools/tool.ts";
import { toolboxTools } from "./toolbox.ts";

export interface ToolboxServerOptions {
  /** The name that the server gives itself. Default: `t`. */
  name?: string;
  /** Your own tools. One with a built-in tool's name takes its place. */
  tools?: readonly ToolDeclaration[];
  /** The project's folder. Default: the client's first root, else `$CLAUDE_PROJECT_DIR`, else the working directory. */
  project?: string;
  /** Where `OMC_DISABLE_TOOLS` and `OMC_INTEROP_TOOLS_ENABLED` are read. Default: `process.env`. */
  env?: Record<string, string | undefined>;
}

/** The toolbox as a server to run in your own process. Closing it stops the language servers and Python. */
export function createToolboxServer(options: ToolboxServerOptions = {}): McpServer {
  const { tools: own, faults } = adoptTools(options.tools ?? []);
  if (faults.length > 0) throw new TypeError(faults.join("\n"));
  const tools = new Map([...toolboxTools(options.env), ...own].map((tool) => [tool.name, tool]));
  return new SdkServer(options.name ?? "t", [...tools.values()], options.project && resolve(options.project));
}
