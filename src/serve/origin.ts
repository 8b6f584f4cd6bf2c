import { homedir } from "node:os";
import { makeOrigin, type Origin } from "../config/origin.ts";
import { warn } from "../text/terminal.ts";

let origin: Origin | undefined;

/** The origin of whoever started this process. */
export function processOrigin(): Origin {
  origin ??= makeOrigin({ cwd: process.cwd(), env: process.env, userHome: homedir(), warn });
  return origin;
}
