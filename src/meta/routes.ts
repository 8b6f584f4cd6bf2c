import type { Gateway } from "../gateway/gateway.ts";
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

/** How to run a tool without `call`, if it is listed. */
export function listedAdvice({ tools }: Server, name: string): string | undefined {
  const listed = tools?.used.find((tool) => tool.name === name);
  return listed && `run directly, as your tool ${listed.listedName}`;
}
