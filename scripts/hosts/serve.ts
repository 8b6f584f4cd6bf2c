import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Remote } from "./host.ts";

/** Starts `serve` on loopback, with a home of its own and one token. */
export async function startServe(
  facade: string,
  config: string,
  home: string,
): Promise<{ remote: Remote; stop(): Promise<unknown> }> {
  const env = { PATH: process.env.PATH, HOME: home };
  const token = execFileSync(process.execPath, [facade, "token", "create", "host"], { env, encoding: "utf8" }).trim();
  const child = spawn(process.execPath, [facade, "serve", "--config", config, "--listen", "127.0.0.1:0"], { env });
  const [line] = await once(createInterface({ input: child.stderr }), "line");
  const url = /listening on (\S+)/.exec(line)?.[1];
  if (!url) throw new Error(`serve did not start: ${line}`);
  return {
    remote: { url, token },
    stop() {
      child.kill();
      return once(child, "exit");
    },
  };
}
