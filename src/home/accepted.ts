import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { Origin } from "../config/origin.ts";
import { PROJECT_FILE, repositoryOf } from "../config/project/root.ts";
import { withBriefLock } from "../disk/brief-lock.ts";
import { remove, removeFolder } from "../disk/busy.ts";
import { replaceFile } from "../disk/replace.ts";
import { fileStamp } from "../disk/stamp.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { entryId, serverFile } from "./files.ts";

/** What a server has told the model about itself. */
export interface Definitions {
  instructions?: string | undefined;
  tools: ToolDefinition[];
  /** The folders that it could see at the time. */
  folders?: string[] | undefined;
}

/** What has been accepted of a server under one login, in one project, with one offer of capabilities. */
export interface Baseline {
  /** The key of the launch's catalog. */
  key: string;
  /** The project and the capabilities. */
  where: string;
  /** The server's own version, and its pin. */
  release: string;
  /** These two name files of definitions. `seen` is set while the server gives something else than was accepted. */
  accepted: string;
  seen?: string | undefined;
  /** Set if `accepted` has something that was let in only because tools can differ by place. */
  isAssumed?: true | undefined;
}

export interface Acceptance {
  format: 1;
  /** The latest first. */
  baselines: Baseline[];
  /** A digest of each change that a person has accepted, which then holds in every project. */
  reviewed: string[];
}

const MAX_BASELINES = 200;
const MAX_REVIEWED = 20_000;

/** One entry's folder in the home's `accepted/`. */
export class AcceptedFiles {
  private readonly folder: string;
  /** One judgement asks for the same definitions several times, and their file never changes. */
  private readonly parsedFiles = new Map<string, WeakRef<Definitions>>();
  /** What a full disk has refused. It stands in for the files until another process writes the record. */
  private unsaved: { stamp: string | undefined; files: Map<string, unknown> } | undefined;

  /** `file` is the config that has the entry. All work trees of a project have one record. */
  constructor(origin: Origin, { name, file }: { name: string; file: string | undefined }) {
    const common = file && basename(file) === PROJECT_FILE ? join(repositoryOf(dirname(file)), PROJECT_FILE) : file;
    this.folder = serverFile(origin, "accepted", name, entryId({ name, file: common }, origin));
  }

  get stamp(): string | undefined {
    return fileStamp(this.fileOf("index"));
  }

  /** Undefined if the record is there but cannot be read, and then nothing counts as accepted. */
  read(): Acceptance | undefined {
    const acceptance = this.parsed<Acceptance>("index");
    if (acceptance?.format === 1 && Array.isArray(acceptance.baselines)) return acceptance;
    return existsSync(this.fileOf("index")) ? undefined : { format: 1, baselines: [], reviewed: [] };
  }

  definitions(name: string): Definitions {
    const definitions = this.parsedFiles.get(name)?.deref() ?? this.parsed<Definitions>(name);
    if (!Array.isArray(definitions?.tools)) return { tools: [] };
    this.parsedFiles.set(name, new WeakRef(definitions));
    return definitions;
  }

  /** Applies `change` to the record as it is on disk now. `added` are definitions that it comes to name. */
  update(change: (acceptance: Acceptance) => void, added: Record<string, Definitions> = {}): void {
    withBriefLock(join(this.folder, "lock"), () => this.rewrite(change, added));
  }

  remove(): void {
    removeFolder(this.folder);
  }

  private rewrite(change: (acceptance: Acceptance) => void, added: Record<string, Definitions>): void {
    const acceptance = this.read() ?? { format: 1, baselines: [], reviewed: [] };
    const before = namesIn(acceptance);
    change(acceptance);
    acceptance.baselines = acceptance.baselines.slice(0, MAX_BASELINES);
    acceptance.reviewed = acceptance.reviewed.slice(-MAX_REVIEWED);
    const after = namesIn(acceptance);
    const definitions = [...(this.unsaved?.files ?? []), ...Object.entries(added)].filter(
      ([name]) => after.includes(name) && !existsSync(this.fileOf(name)),
    );
    // The index comes last, so that it names no file that is missing.
    this.unsaved = { stamp: this.stamp, files: new Map([...definitions, ["index", acceptance]]) };
    for (const [name, value] of this.unsaved.files)
      replaceFile(this.fileOf(name), JSON.stringify(value), { mode: 0o600 });
    this.unsaved = undefined;
    for (const name of before) if (!after.includes(name)) remove(this.fileOf(name));
  }

  private parsed<Value>(name: string): Value | undefined {
    if (this.unsaved?.files.has(name) && this.unsaved.stamp === this.stamp)
      return this.unsaved.files.get(name) as Value;
    try {
      return JSON.parse(readFileSync(this.fileOf(name), "utf8"));
    } catch {
      return undefined;
    }
  }

  private fileOf(name: string): string {
    return `${this.folder}${sep}${name.replace(/\W/g, "_")}.json`;
  }
}

function namesIn({ baselines }: Acceptance): string[] {
  return baselines.flatMap(({ accepted, seen }) => (seen ? [accepted, seen] : accepted));
}
