import { existsSync } from "node:fs";
import { join } from "node:path";
import { member, readJsonc } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { replaceFile } from "../../disk/replace.ts";

/** What `add` has made, so that `remove` can tell it from what the user stored. */
export interface Added {
  secrets: string[];
  /** The configs and project files that it has written to, which share those secrets. */
  files: string[];
}

export function readAdded(origin: Origin): Added {
  const root = existsSync(fileOf(origin)) ? readJsonc(fileOf(origin)) : undefined;
  const list = (key: keyof Added): string[] => member(root, key)?.children.map(({ text }) => text) ?? [];
  return { secrets: list("secrets"), files: list("files") };
}

export function writeAdded({ secrets, files }: Added, origin: Origin): void {
  const record = { format: 1, secrets: [...new Set(secrets)], files: [...new Set(files)] };
  replaceFile(fileOf(origin), `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });
}

/** A secret that is stored under one of these names later is the user's own. */
export function forgetAdded(names: string[], origin: Origin): void {
  const added = readAdded(origin);
  const secrets = added.secrets.filter((name) => !names.includes(name));
  if (secrets.length < added.secrets.length) writeAdded({ ...added, secrets }, origin);
}

function fileOf({ home }: Origin): string {
  return join(home, "added.json");
}
