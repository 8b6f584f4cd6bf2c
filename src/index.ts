// The library: what `import "mcp-facade"` gives.
export { createToolboxServer, type ToolboxServerOptions } from "./toolbox/embedded.ts";
export { toolboxTools } from "./toolbox/toolbox.ts";
export { defineTool, type ToolContext, type ToolDeclaration, type ToolOutput } from "./tools/tool.ts";
