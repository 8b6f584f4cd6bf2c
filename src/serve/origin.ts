import { homedir } from "node:os";
import { makeOrigin, type Origin } from "../config/origin.ts";
import { warn } from "./warn.ts";

/** The origin of whoever started this process. */
export function processOrigin(): Origin {
  return makeOrigin({ cwd: process.cwd(), env: process.env, userHome: homedir(), warn });
}
