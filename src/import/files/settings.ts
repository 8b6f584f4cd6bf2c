import { isDeepStrictEqual } from "node:util";
import { type Edit, editJsonc } from "../../config/edit.ts";
import { type Document, documentOf, valueAt } from "./document.ts";

/** One small thing in a JSON file: an `item` of the list at `path`, or else the `value` there. */
export interface Setting {
  path: string[];
  item?: string | undefined;
  value?: unknown;
}

/** Changes a JSON document in memory, one setting at a time, so that each change can be taken back alone. */
export class SettingsEditor {
  readonly edits: Edit[] = [];

  constructor(public document: Document) {}

  get(path: string[]): unknown {
    return valueAt(this.document, path);
  }

  set(path: Edit["path"], value: unknown): void {
    const { file, text } = this.document;
    this.edits.push({ path, value });
    this.document = documentOf(file, editJsonc(text, [{ path, value }], file));
  }

  /** Adds a setting unless it is there. Returns all that is new, with the objects and the list on the way first. */
  add(setting: Setting): Setting[] {
    const { path, item, value } = setting;
    const now = this.get(path);
    if (item === undefined ? now !== undefined : Array.isArray(now) && now.includes(item)) return [];
    const made: Setting[] = path
      .map((_, depth) => ({ path: path.slice(0, depth), value: {} }))
      .filter((parent) => this.get(parent.path) === undefined);
    if (item === undefined) this.set(path, value);
    else if (now !== undefined) this.set([...path, -1], item);
    else {
      made.push({ path, value: [] });
      this.set(path, [item]);
    }
    return [...made, setting];
  }

  /** Removes a setting if it is there unchanged, and says whether it was. */
  remove({ path, item, value }: Setting): boolean {
    const now = this.get(path);
    const at = item !== undefined && Array.isArray(now) ? now.indexOf(item) : -1;
    if (item === undefined ? !isDeepStrictEqual(now, value) : at < 0) return false;
    this.set(item === undefined ? path : [...path, at], undefined);
    return true;
  }
}
