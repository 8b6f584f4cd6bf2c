import type { JsonNode } from "../../../config/jsonc.ts";

/** Reads one kind of file, and edits its text. */
export interface Format {
  parse(text: string, file: string): JsonNode;
  /** `undefined` removes what is at the path. With `source`, a text that has the value there, it is copied as written. */
  set(text: string, path: string[], value: unknown, source?: string): string;
}
