import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../../config/error.ts";
import { type JsonNode, member, readJsonc } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { findConfig } from "../../config/paths.ts";
import { removeFolder, rename } from "../../disk/busy.ts";
import { isAlive } from "../../disk/process.ts";
import { CONFIGS, ifPossible, namesIn, pinsFolder, RECORD, rememberConfig, USERS } from "./store.ts";

/**
 * Removes the installs that no config pins and no running process has used, and what killed installs left. Some servers
 * keep their data inside their package, so an install with a file that was written later stays. Returns those files.
 */
export function sweepPins(origin: Origin): string[] {
  const kept: string[] = [];
  const pins = pinsFolder(origin);
  if (!existsSync(pins)) return kept;
  rememberConfig(origin, findConfig(undefined, origin));
  ifPossible(() => {
    const configs = namesIn(join(pins, CONFIGS))
      .map((name) => readFileSync(join(pins, CONFIGS, name), "utf8"))
      .filter((file) => existsSync(file));
    for (const name of namesIn(pins)) {
      const installer = /~(\d+)-\w+$/.exec(name)?.[1];
      if (installer && !isAlive(Number(installer))) ifPossible(() => removeIfUnused(join(pins, name), configs, kept));
    }
  });
  return kept;
}

function removeIfUnused(folder: string, configs: string[], kept: string[]): void {
  const record = join(folder, RECORD);
  const isInUse = (): boolean => namesIn(join(folder, USERS)).map(Number).some(isAlive);
  if (existsSync(record)) {
    const [name = "", version = ""] = readFileSync(record, "utf8").split("\n");
    if (isInUse() || configs.some((file) => mayPin(file, name, version))) return;
    const written = writtenSince(lstatSync(record).mtimeMs, folder);
    if (written) return void kept.push(written);
    rename(record, `${record}.hidden`);
    if (isInUse()) rename(`${record}.hidden`, record);
  }
  if (!isInUse()) removeFolder(folder);
}

function writtenSince(time: number, folder: string): string | undefined {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name === USERS) continue;
    const found = entry.isDirectory() ? writtenSince(time, path) : lstatSync(path).mtimeMs > time && path;
    if (found) return found;
  }
  return undefined;
}

/** Disabled and broken entries count, and so does a file that cannot be read just now. */
function mayPin(file: string, name: string, version: string): boolean {
  const mentions = ({ text, children }: JsonNode): boolean =>
    children.length > 0 ? children.some(mentions) : text.includes(name) || text.includes("${");
  const pins = (node: JsonNode): boolean =>
    member(node, "pin")?.text === version ? mentions(node) : node.children.some(pins);
  try {
    return pins(readJsonc(file));
  } catch (error) {
    if (error instanceof ConfigError) return true;
    throw error;
  }
}
