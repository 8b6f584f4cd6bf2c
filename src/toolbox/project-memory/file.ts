// oh-my-claudecode cuts a list to 20 when it adds to it. This file keeps a copy of the lists, and puts back what was cut.

import { basename, dirname } from "node:path";
import { replaceFile } from "../../disk/replace.ts";
import { fileStamp } from "../../disk/stamp.ts";
import { isRecord } from "../../text/record.ts";
import { pathIn } from "../omc/confine.ts";
import { inspectJson, type JsonObject, jsonText, readJson, writeJson } from "../omc/json.ts";
import { missingFrom } from "./merge.ts";

const LISTS = ["customNotes", "userDirectives"];
const CUT_TO = 20;

/** The memory in a file, with the notes and directives that were cut from it. */
export function loadMemory(file: string): JsonObject | undefined {
  const memory = readJson(file);
  const copy = memory && inspectJson(listsOf(file)).value;
  for (const key of LISTS) {
    const [list, ours] = [memory?.[key], copy?.[key]];
    if (memory && Array.isArray(list) && Array.isArray(ours)) memory[key] = [...cutFrom(key, list, ours), ...list];
  }
  return memory;
}

/** Takes an edit by hand into the copy, or what it removed would come back with the next cut. */
export function takeUpEdits(file: string): void {
  const copy = inspectJson(listsOf(file)).value;
  const memory = copy && inspectJson(file).value;
  if (!copy || !memory) return;
  const edited = LISTS.filter((key) => {
    const [list, ours] = [memory[key], copy[key]];
    if (!Array.isArray(list) || !Array.isArray(ours)) return false;
    return jsonText(list) !== jsonText(ours) && cutFrom(key, list, ours).length === 0;
  });
  if (edited.length === 0) return;
  for (const key of edited) copy[key] = memory[key];
  try {
    replaceFile(listsOf(file), jsonText(copy), { durable: false });
  } catch {
    // A read must work on a disk that is full or read-only. The next one tries again.
  }
}

/** High priority first, then the newest. */
export function byImportance(a: unknown, b: unknown): number {
  const high = (item: unknown): number => Number(isRecord(item) && item.priority === "high");
  return high(b) - high(a) || timeOf(b) - timeOf(a);
}

/** Under the lock, writes what `change` makes of the file. It starts again if the file is replaced meanwhile. */
export function rewrite(file: string, change: () => JsonObject | undefined): JsonObject | undefined {
  for (;;) {
    const version = fileStamp(file);
    const memory = change();
    if (!memory) return undefined;
    if (!writeJson(file, memory, () => fileStamp(file) === version)) continue;
    const lists = Object.fromEntries(LISTS.map((key) => [key, memory[key]]));
    if (LISTS.some((key) => memory[key]) || fileStamp(listsOf(file))) {
      replaceFile(listsOf(file), jsonText(lists), { durable: false });
    }
    return memory;
  }
}

/** The items of `ours` that oh-my-claudecode cut from `list`, without those that a person removed or reworded. */
function cutFrom(key: string, list: unknown[], ours: unknown[]): unknown[] {
  const missing = new Set(missingFrom(key, list, ours));
  // What it adds has a time. A new text with the time of a missing item is that item, reworded.
  const added = missingFrom(key, ours, list).filter((item) => {
    if (!timeOf(item)) return false;
    const old = [...missing].findLast((each) => timeOf(each) === timeOf(item));
    return !(old && missing.delete(old));
  });
  if (added.length === 0) return [];
  // It keeps the last notes and the most important directives, so what it cuts ranks below all that is left.
  const ranked = key === "customNotes" ? ours.toReversed() : ours.toSorted(byImportance);
  const end = ranked.findLastIndex((item) => !missing.has(item)) + 1;
  // The list may have been edited since, but then the cut still lies right after the twentieth item.
  const isCut = list.length >= CUT_TO ? list.length - added.length < CUT_TO : end + added.length === CUT_TO;
  const cut = new Set(isCut ? ranked.slice(end) : []);
  return ours.filter((item) => cut.has(item));
}

function timeOf(item: unknown): number {
  return (isRecord(item) && Number(item.timestamp)) || 0;
}

/** The notes and directives as we last wrote them. */
function listsOf(file: string): string {
  return pathIn(dirname(file), `${basename(file)}.lists`);
}
