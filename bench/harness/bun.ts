import { join } from "node:path";
import type { Program } from "./connection.ts";
import { ROOT } from "./home.ts";
import { versionAt } from "./peers.ts";

const PACKAGE: string = join(ROOT, "node_modules/bun");

export const BUN_VERSION: string = versionAt(PACKAGE);
export const SOURCE = "src/facade.ts";

/** The same program on Bun, whose package gives the executable this name on every system. */
export function onBun(program: Program): Program {
  return { ...program, command: join(PACKAGE, "bin/bun.exe") };
}
