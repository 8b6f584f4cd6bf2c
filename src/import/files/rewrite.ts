import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { ConfigError } from "../../config/error.ts";
import { replaceFile } from "../../disk/replace.ts";
import { type Document, readOrEmpty } from "./document.ts";

const ATTEMPTS = 5;

/**
 * Replaces a host's file with what `rewrite` makes of it. A running host may save the file at any moment, and then
 * the work is done again on what it saved. Links, permissions and the owner stay as they are.
 */
export function rewriteFile(file: string, rewrite: (document: Document) => string): void {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const exists = existsSync(file);
    const document = readOrEmpty(file);
    const text = rewrite(document);
    if (text === document.text) return;
    if (exists && readFileSync(file, "utf8") !== document.text) continue;
    // A rename would replace even a file that the user has made read-only.
    if (exists) accessSync(file, constants.W_OK);
    replaceFile(file, text);
    return;
  }
  throw new ConfigError(`${file} keeps changing; quit its host and try again`);
}
