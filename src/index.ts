// The library: what `import "mcp-facade"` gives.
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { caseless } from "./config/caseless.ts";
import type { Environment } from "./config/origin.ts";
import { toolboxTools as enabledTools } from "./toolbox/toolbox.ts";
import { checkDeclarations } from "./tools/declarations.ts";
import { SdkServer } from "./tools/sdk-server.ts";
import type { ToolDeclaration } from "./tools/tool.ts";

export { defineTool, type ToolContext, type ToolDeclaration, type ToolOutput } from "./tools/tool.ts";

export interface ToolboxServerOptions {
  /** The name that the server gives itself. Default: `t`. */
  name?: string;
  /** Your own tools. One with a built-in tool's name takes its place. */
  tools?: readonly ToolDeclaration[];
  /** The project's folder. Default: the client's first root, else `$CLAUDE_PROJECT_DIR`, else the working directory. */
  project?: string;
  /** Where `OMC_DISABLE_TOOLS` and `OMC_INTEROP_TOOLS_ENABLED` are read. The tools get it on top of `process.env`. */
  env?: Environment;
  /** Lets the read-only tools read outside the project and the client's roots. Set it if the user approves each call. */
  readsOutside?: boolean;
}

/** The built-in tools that the environment leaves switched on. */
export function toolboxTools(env: Environment = process.env): ToolDeclaration[] {
  return enabledTools(env);
}

/** The toolbox as a server to run in your own process. Closing it stops the language servers and Python. */
export function createToolboxServer({
  name = "t",
  tools = [],
  project,
  env,
  readsOutside = false,
}: ToolboxServerOptions = {}): McpServer {
  const { tools: own, faults } = checkDeclarations(tools);
  if (faults.length > 0) throw new TypeError(faults.join("\n"));
  const byName = new Map([...toolboxTools(env), ...own].map((tool) => [tool.name, tool]));
  const origin = { cwd: process.cwd(), env: caseless({ ...process.env, ...env }), userHome: homedir() };
  return new SdkServer(name, [...byName.values()], origin, project && resolve(project), readsOutside);
}
