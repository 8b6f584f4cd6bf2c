import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE, ROOT } from "./sandbox.ts";

/** Tests run a copy of the package, since a config of your own in the checkout would come before any of theirs. */
export function setup() {
  rmSync(PACKAGE, { recursive: true, force: true });
  for (const part of ["dist", "src", "package.json"])
    cpSync(join(ROOT, part), join(PACKAGE, part), { recursive: true });
}
