import { homedir } from "node:os";
import { makeOrigin } from "../../src/config/origin.ts";

/** The origin of a gateway started from this test, with its environment as it is now. */
export function testOrigin(changes = {}) {
  return makeOrigin({ cwd: process.cwd(), env: { ...process.env }, userHome: homedir(), warn() {}, ...changes });
}
