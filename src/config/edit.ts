import { accessSync, constants, existsSync } from "node:fs";
import { replaceFile } from "../disk/replace.ts";
import { ConfigError } from "./error.ts";
import { parseJsonc, readText } from "./jsonc.ts";
import { type Edit, spliceJsonc } from "./splice.ts";

export type { Edit };

/**
 * Edits a JSONC file in one step, and says whether that changed it. A symlink stays one, and the file keeps its
 * permissions and owner. A missing file is made, readable by its owner only.
 */
export function editJsoncFile(file: string, edits: Edit[]): boolean {
  const exists = existsSync(file);
  const before = exists ? readText(file) : "";
  const after = editJsonc(before, edits, file);
  if (after === before) return false;
  try {
    // A rename would replace even a file that the user has made read-only.
    if (exists) accessSync(file, constants.W_OK);
    replaceFile(file, after);
  } catch (error) {
    throw new ConfigError(`${file}: cannot be written (${(error as Error).message})`, { cause: error });
  }
  return true;
}

/** The text after the edits, with every byte that they don't concern as it was. `file` names it in errors. */
export function editJsonc(source: string, edits: Edit[], file: string): string {
  parseJsonc(source, file);
  const mark = source.startsWith("\uFEFF") ? "\uFEFF" : "";
  return mark + spliceJsonc(source.slice(mark.length), edits, file);
}
