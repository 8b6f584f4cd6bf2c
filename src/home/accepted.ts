import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "../config/origin.ts";
import { replaceFile } from "../disk/replace.ts";
import { fileStamp } from "../disk/stamp.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { serverFile } from "./files.ts";

/** What a server has told the model about itself. */
export interface Definitions {
  instructions?: string | undefined;
  tools: ToolDefinition[];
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

  constructor(origin: Origin, server: string, entry: string) {
    this.folder = serverFile(origin, "accepted", server, entry);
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
    const definitions = this.parsed<Definitions>(name);
    return Array.isArray(definitions?.tools) ? definitions : { tools: [] };
  }

  /** Applies `change` to the record as it is on disk now. `added` are definitions that it comes to name. */
  update(change: (acceptance: Acceptance) => void, added: Record<string, () => Definitions> = {}): void {
    for (const [name, definitions] of Object.entries(added)) {
      if (!existsSync(this.fileOf(name)))
        replaceFile(this.fileOf(name), JSON.stringify(definitions()), { mode: 0o600 });
    }
    const acceptance = this.read() ?? { format: 1, baselines: [], reviewed: [] };
    const before = namesIn(acceptance);
    change(acceptance);
    acceptance.baselines = acceptance.baselines.slice(0, MAX_BASELINES);
    acceptance.reviewed = acceptance.reviewed.slice(-MAX_REVIEWED);
    replaceFile(this.fileOf("index"), JSON.stringify(acceptance), { mode: 0o600 });
    const after = namesIn(acceptance);
    for (const name of before) if (!after.includes(name)) rmSync(this.fileOf(name), { force: true });
  }

  private parsed<Value>(name: string): Value | undefined {
    try {
      return JSON.parse(readFileSync(this.fileOf(name), "utf8"));
    } catch {
      return undefined;
    }
  }

  private fileOf(name: string): string {
    return join(this.folder, `${name.replace(/\W/g, "_")}.json`);
  }
}

function namesIn({ baselines }: Acceptance): string[] {
  return baselines.flatMap(({ accepted, seen }) => (seen ? [accepted, seen] : accepted));
}
