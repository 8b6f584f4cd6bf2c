import { PassThrough } from "node:stream";
import { onTestFinished } from "vitest";
import { selectConfig } from "../../src/config/select.ts";
import { lineOutlet } from "../../src/host/outlet.ts";
import { Session } from "../../src/host/session.ts";
import { Pool } from "../../src/pool/pool.ts";
import { Json } from "../../src/wire/json.ts";
import { speak } from "./host.ts";
import { testOrigin } from "./origin.ts";

/** One pool in this process. Returns a function that opens a session on it, and gives that session's host. */
export function startPool(box) {
  const pool = new Pool();
  onTestFinished(() => pool.close());
  return ({ cwd = box.dir, env = {}, user, selection = {}, share, ...options } = {}) => {
    const warnings = [];
    const warn = (message) => warnings.push(message);
    const origin = testOrigin({ cwd, env: { ...box.env, ...env }, userHome: box.dir, user, warn });
    const config = selectConfig(selection, origin);
    for (const server of config.servers) server.share ??= share;
    const output = new PassThrough();
    const outlet = lineOutlet(output);
    const session = new Session({ pool, origin, config, outlet, single: selection.server !== undefined });
    const host = { warnings, output, backpressure: outlet.backpressure, close: () => session.close() };
    return speak(host, output, (line) => session.peer.receive(Json.parse(line)), options);
  };
}
