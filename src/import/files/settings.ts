import { isDeepStrictEqual } from "node:util";
import { type Edit, editJsonc } from "../../config/edit.ts";
import { ConfigError } from "../../config/error.ts";
import { plainValue } from "../../config/jsonc.ts";
import type { Document, Values } from "./document.ts";

/** One small thing in a JSON file: an `item` of the list at `path`, or else the `value` there. */
export interface Setting {
  path: string[];
  item?: string | undefined;
  value?: unknown;
}

/** Changes a JSON document in memory, one setting at a time, so that each change can be taken back alone. */
export class SettingsEditor {
  /** The document's value after the edits. The text is edited only when it is asked for, since that is slow. */
  private readonly values: Values;
  /** The objects and lists that the edits write. */
  private readonly written = new Set<unknown>();
  edits: Edit[] = [];

  constructor(private readonly original: Document) {
    this.values = plainValue(original.root) as Values;
  }

  get text(): string {
    return editJsonc(this.original.text, this.edits, this.original.file);
  }

  get(path: Edit["path"]): unknown {
    return path.reduce<unknown>(
      (parent, key) => (isContainer(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
      this.values,
    );
  }

  set(path: Edit["path"], value: unknown): void {
    const [parentPath, key] = [path.slice(0, -1), path.at(-1) ?? ""];
    const parent = this.get(parentPath);
    if (parent === undefined || parent === null) {
      if (value !== undefined) this.set(parentPath, typeof key === "number" ? [value] : { [key]: value });
      return;
    }
    const wanted = typeof key === "number" ? "array" : "object";
    if (!isContainer(parent) || Array.isArray(parent) !== (wanted === "array")) {
      if (value === undefined) return;
      throw new ConfigError(`${this.original.file}: ${parentPath.join(".") || "the top level"} is not an ${wanted}`);
    }
    const copy: unknown = value === undefined ? value : JSON.parse(JSON.stringify(value));
    if (Array.isArray(parent)) {
      if (key === -1) parent.push(copy);
      else parent.splice(Number(key), 1, ...(copy === undefined ? [] : [copy]));
    } else if (copy === undefined) delete parent[key];
    else Object.defineProperty(parent, key, { value: copy, enumerable: true, writable: true, configurable: true });
    // An earlier edit that wrote a value around this one holds that very value, and so has this change too.
    if (parentPath.some((_, depth) => this.written.has(this.get(path.slice(0, depth + 1))))) return;
    if (isContainer(copy)) this.written.add(copy);
    // The edits inside a member that is now replaced or removed are needless.
    if (path.every((each) => typeof each === "string"))
      this.edits = this.edits.filter(
        (edit) => !(edit.path.length > path.length && path.every((each, depth) => edit.path[depth] === each)),
      );
    this.edits.push({ path, value: copy });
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

function isContainer(value: unknown): value is Record<string | number, unknown> {
  return typeof value === "object" && value !== null;
}
