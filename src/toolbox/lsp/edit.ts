// Works out what a server's edit makes of each file, and shows that as a diff.

import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { structuredPatch } from "diff";
import type { Position, TextEdit, WorkspaceEdit } from "vscode-languageserver-protocol";
import { realPath } from "../access.ts";
import type { ShowPath } from "../answer.ts";
import { isWithin } from "../omc/confine.ts";
import { type FileEdit, sameBytes } from "../write.ts";
import { compare } from "./format.ts";
import type { FileQuery } from "./query.ts";
import { pathOf, sourceIn, sourceOf } from "./source.ts";

const DIFF_MS = 2000;

/** The protocol has two forms of an edit. This converts either to the newer one, `documentChanges`. */
export function changesOf(edit: WorkspaceEdit | null | undefined): NonNullable<WorkspaceEdit["documentChanges"]> {
  const older = Object.entries(edit?.changes ?? {});
  return edit?.documentChanges ?? older.map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
}

/** The files that an edit changes. Throws for an edit that could not be written safely. */
export function fileEditsOf(edit: WorkspaceEdit | null | undefined, { server, show }: FileQuery): FileEdit[] {
  const files = new Map<string, FileEdit>();
  const fileAt = (uri: string): FileEdit => {
    const path = realPath(pathOf(uri));
    const known = files.get(path);
    if (known) return known;
    refuseExternal(path, server.tree.root, show);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`The edit moves or deletes the folder ${show(path)}, and only files can be edited`);
    }
    const before = existsSync(path) ? readFileSync(path) : undefined;
    if (before && sourceOf(path, before).text !== sourceIn(server.tree, path)?.text) {
      throw new Error(`${show(path)} changed during the call`);
    }
    const file = { path, before, after: before };
    files.set(path, file);
    return file;
  };
  const edited = new Set<string>();
  for (const change of changesOf(edit)) {
    if (!("kind" in change)) {
      const file = fileAt(change.textDocument.uri);
      const edits = change.edits.map((each) => ("newText" in each ? each : { ...each, newText: each.snippet.value }));
      // A file that the server knows by two names, through a link, gets its edits once.
      const key = JSON.stringify([file.path, edits]);
      if (!edited.has(key)) file.after = withEdits(file.after ?? Buffer.alloc(0), edits, show(file.path));
      edited.add(key);
    } else if (change.kind === "delete") fileAt(change.uri).after = undefined;
    else {
      const target = fileAt(change.kind === "create" ? change.uri : change.newUri);
      if (target.after && !change.options?.overwrite) {
        if (change.options?.ignoreIfExists) continue;
        throw new Error(`The edit would replace ${show(target.path)}, which exists`);
      }
      const moved = change.kind === "rename" ? fileAt(change.oldUri) : undefined;
      target.after = moved?.after ?? Buffer.alloc(0);
      if (moved?.before) target.mode = statSync(moved.path).mode;
      if (moved) moved.after = undefined;
    }
  }
  const changed = [...files.values()].filter(({ before, after }) => !sameBytes(before, after));
  return changed.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Only the repository's own files are edited. */
export function refuseExternal(path: string, repository: string, show: ShowPath): void {
  if (isExternal(path, repository))
    throw new Error(`This would change ${show(path)}, which is not one of the project's own files`);
}

export function isExternal(path: string, repository: string): boolean {
  const names = relative(repository, path).split(sep);
  return (
    names.some((name) => /^(node_modules|site-packages|\.git)$/.test(name)) || !isWithin(repository, realPath(path))
  );
}

/** The file after the edits, with its BOM and its kind of line ends. */
export function withEdits(bytes: Buffer, edits: TextEdit[], shown: string): Buffer {
  if (!isUtf8(bytes)) throw new Error(`${shown} is not UTF-8, and an edit would damage it`);
  const text = bytes.toString();
  const breaks = [...text.matchAll(/\r\n|\r|\n/g)];
  const offsetOf = ({ line, character }: Position): number => {
    if (line > breaks.length) return text.length;
    const previous = breaks[line - 1];
    const start = previous ? previous.index + previous[0].length : +text.startsWith("\ufeff");
    return Math.min(start + character, breaks[line]?.index ?? text.length);
  };
  const parts: string[] = [];
  let done = 0;
  const ordered = edits.toSorted((a, b) => compare(a.range.start, b.range.start) || compare(a.range.end, b.range.end));
  for (const { range, newText } of ordered) {
    const start = offsetOf(range.start);
    if (start < done) throw new Error(`The edits of ${shown} overlap`);
    parts.push(text.slice(done, start), breaks[0] ? newText.replace(/\r?\n/g, breaks[0][0]) : newText);
    done = offsetOf(range.end);
  }
  return Buffer.from(parts.join("") + text.slice(done));
}

/** The changed lines of each file, whole, in hunks that start with their line number before the edit. */
export function hunksOf(files: FileEdit[], show: ShowPath): { file: string; hunk: string }[] {
  return files.flatMap(({ path, before, after }) => {
    const file = `${show(path)}${before ? (after ? "" : " (deleted)") : " (new)"}`;
    const [old = "", changed = ""] = [before, after].map((bytes) => bytes && sourceOf(path, bytes).text);
    const patch = after && structuredPatch("", "", old, changed, "", "", { context: 0, timeout: DIFF_MS });
    if (!patch?.hunks.length) return { file, hunk: after && !patch ? "@@ too many changes to show" : "" };
    return patch.hunks.map(({ oldStart, lines }) => {
      const shown = lines.filter((line) => !line.startsWith("\\")).map((line) => line.replace(/\r$/, ""));
      return { file, hunk: [`@@ ${oldStart}`, ...shown].join("\n") };
    });
  });
}
