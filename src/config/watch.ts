import { existsSync, readFileSync, realpathSync, statSync, watch } from "node:fs";
import { dirname } from "node:path";
import { stripComments } from "jsonc-parser";
import { stampOf } from "../disk/stamp.ts";
import { messageOf } from "../text/message.ts";
import type { Origin } from "./origin.ts";
import { findConfig } from "./paths.ts";
import { type Selection, selectConfig } from "./select.ts";
import type { Config } from "./types.ts";

/** Editors save in several steps. */
const SETTLE_MS = 150;

/** Calls `changed` with each new config that is good. A missing, half-saved or broken file changes nothing. */
export function watchConfig(
  selection: Selection,
  origin: Origin,
  current: Config,
  changed: (config: Config) => void,
): void {
  // By folder, because editors replace a file rather than write to it.
  const watched = new Set<string>();
  let { file } = current;
  let inForce = current;
  let stamp = "";
  let lastProblem = "";
  let due = false;

  function watchFolders(): void {
    const folders =
      file === undefined ? [origin.home] : [dirname(file), dirname(existsSync(file) ? realpathSync(file) : file)];
    for (const folder of folders.filter((each) => !watched.has(each) && existsSync(each))) {
      watch(folder, { persistent: false }, checkSoon).on("error", () => watched.delete(folder));
      watched.add(folder);
    }
  }

  function checkSoon(): void {
    if (!due) setTimeout(check, SETTLE_MS).unref();
    due = true;
  }

  function check(): void {
    due = false;
    try {
      file ??= findConfig(undefined, origin);
      watchFolders();
      if (file === undefined) return;
      const latest = stampOf(statSync(file));
      if (latest === stamp) return;
      stamp = latest;
      // An empty file is a valid config with no servers, and also what every save looks like for a moment.
      if (!stripComments(readFileSync(file, "utf8")).includes("{")) return;
      const config = selectConfig({ ...selection, config: file }, origin);
      lastProblem = "";
      if (JSON.stringify(config) === JSON.stringify(inForce)) return;
      inForce = config;
      changed(config);
    } catch (error) {
      const problem = `the last good config stays in force: ${messageOf(error)}`;
      if (problem !== lastProblem) origin.warn(problem);
      lastProblem = problem;
    }
  }

  // Not now, when the host is waiting. The first check also finds any edit made meanwhile.
  checkSoon();
}
