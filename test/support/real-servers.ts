import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { listen } from "./mock-http.ts";
import { ROOT } from "./sandbox.ts";

export function realServer(name, ...args) {
  return {
    command: process.execPath,
    args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
  };
}

/** server-everything on a free port, until the test ends. `transport` is "streamableHttp" or "sse". */
export async function everythingOverHttp(box, transport) {
  const { origin, close } = await listen(() => {});
  close();
  const { command, args } = realServer("everything", transport);
  const child = spawn(command, args, { env: { ...box.env, PORT: new URL(origin).port }, stdio: "ignore" });
  onTestFinished(() => void child.kill());
  await expect
    .poll(() =>
      fetch(origin).then(
        () => true,
        () => false,
      ),
    )
    .toBe(true);
  return `${origin}/${transport === "sse" ? "sse" : "mcp"}`;
}
