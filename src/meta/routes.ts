import type { Gateway } from "../gateway/gateway.ts";
import type { Tool } from "../gateway/names.ts";
import type { Server } from "../gateway/server.ts";
import { READ_TOOL, RESULT_TOOL } from "./facade/definitions.ts";

// A host can approve a listed tool by its name, but never `call`. So advice names a listed tool wherever there is one.

/** The listed tool through which a stored result is read. */
export function resultRoute(gateway: Gateway): string {
  return [RESULT_TOOL, READ_TOOL].find((name) => listsOwn(gateway, name)) ?? "call";
}

export function listsOwn({ single, builtIn }: Gateway, tool: string): boolean {
  return !single && builtIn.config.used.length > 0 && (builtIn.tools?.used.some(({ name }) => name === tool) ?? false);
}

/** What to tell the model about those of these tools that are listed, if any is. */
export function listedAdvice(tools: { server: Server; tool: Tool }[]): string | undefined {
  const names = tools
    .filter(({ server, tool }) => server.tools?.used.includes(tool))
    .map(({ tool }) => tool.listedName);
  return names.length > 0 ? `Among your own tools, so run directly and not with call: ${names.join(", ")}` : undefined;
}
