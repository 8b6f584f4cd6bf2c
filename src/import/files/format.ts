import type { JsonNode } from "../../config/jsonc.ts";

/** Reads one kind of file, and edits its text. */
export interface Format {
  parse(text: string, file: string): JsonNode;
  edit(text: string, section: string[], edits: EntryEdit[]): string;
}

export interface EntryEdit {
  name: string;
  /** `undefined` removes the entry. */
  value: unknown;
  /** The text of a file that has this value, from which it is copied as written, comments and all. */
  source?: string | undefined;
}
