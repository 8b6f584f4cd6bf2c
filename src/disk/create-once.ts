import { existsSync, linkSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { remove } from "./busy.ts";
import { replaceFile, syncFolder } from "./replace.ts";

/** The contents of an owner-only file, which is made if it is missing. Processes that race all get the same. */
export function createOnce(file: string, contents: () => string | Uint8Array): Buffer {
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}-${Math.random().toString(36).slice(2)}`;
    replaceFile(draft, contents(), { mode: 0o600 });
    try {
      // Unlike a rename, a link fails if another process was first.
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      remove(draft);
    }
    syncFolder(dirname(file));
  }
  return readFileSync(file);
}
