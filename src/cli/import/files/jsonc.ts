import { randomUUID } from "node:crypto";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { editJsonc } from "../../../config/edit.ts";
import { parseJsonc } from "../../../config/jsonc.ts";
import type { Format } from "./format.ts";

export const JSONC: Format = { parse: parseJsonc, set };

function set(text: string, path: string[], value: unknown, source?: string): string {
  const written = source && writtenAt(source.replace(/^\uFEFF/, ""), path);
  if (!written) return editJsonc(text, [{ path, value }], "the file");
  const placeholder = randomUUID();
  return set(text, path, placeholder).replace(`"${placeholder}"`, () => written);
}

function writtenAt(text: string, path: string[]): string | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  const node = root && findNodeAtLocation(root, path);
  return node && text.slice(node.offset, node.offset + node.length);
}
