import { join } from "node:path";

export const TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} } };
export const APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
export const ERAS = [
  { era: "legacy", modern: false },
  { era: "modern", modern: true },
];

/** `extension-server.mjs`, watched like any mock. */
export function extensionServer(box, options) {
  const mock = box.mock(options);
  mock.upstream.args[0] = join(import.meta.dirname, "extension-server.mjs");
  return mock;
}
