import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Program } from "./connection.ts";
import { type Home, ROOT } from "./home.ts";
import { versionAt } from "./peers.ts";

const PACKAGE: string = join(ROOT, "node_modules/bun");

export const BUN_VERSION: string = versionAt(PACKAGE);

/** The same program on Bun, whose package gives the executable this name on every system. */
export function onBun(program: Program): Program {
  return { ...program, command: join(PACKAGE, "bin/bun.exe") };
}

/** The gateway's source on Bun. It gets a copy of the cache, since each build replaces what another has derived. */
export function sourceOnBun(home: Home): Program {
  const program = onBun(home.node("src/facade.ts"));
  const own = join(home.dir, "source");
  cpSync(join(home.dir, "catalogs"), join(own, "catalogs"), { recursive: true, force: false });
  return { ...program, env: { ...program.env, MCP_FACADE_HOME: own } };
}
