import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../../disk/busy.ts";
import { replaceFile } from "../../disk/replace.ts";
import { digestOf } from "../../text/digest.ts";
import { isRecord } from "../../text/record.ts";
import type { Origin } from "../origin.ts";
import { WatchedFile } from "../watched-file.ts";
import { repositoryOf } from "./root.ts";

/** One version of one entry of a project's file. */
export interface Version {
  name: string;
  digest: string;
}

const FORMAT = 1;
/** Of one entry. Work trees on different branches may each have their own. */
const MAX_VERSIONS = 8;

/** The entries that the user has trusted in one repository. */
export class Trust {
  readonly repository: string;
  readonly file: WatchedFile;

  constructor(root: string, { home }: Origin) {
    this.repository = repositoryOf(root);
    this.file = new WatchedFile(join(home, "trust", `${digestOf(this.repository)}.json`));
  }

  /** A record that cannot be read trusts nothing. */
  get versions(): Version[] {
    try {
      const { format, entries } = JSON.parse(this.file.content as string);
      return format === FORMAT ? entries.filter(isRecord) : [];
    } catch {
      return [];
    }
  }

  has({ digest }: Version): boolean {
    return this.versions.some((version) => version.digest === digest);
  }

  grant(granted: Version[]): void {
    this.file.check();
    const all = [...granted.map(({ name, digest }) => ({ name, digest })), ...this.versions];
    const newer = (at: number): number => all.slice(0, at).filter(({ name }) => name === all[at]?.name).length;
    this.save(all.filter((_, at) => newer(at) < MAX_VERSIONS));
  }

  /** Ends the trust in every version of the entries that match, and returns their names. */
  revoke(matches: (name: string) => boolean): string[] {
    this.file.check();
    const { versions } = this;
    this.save(versions.filter(({ name }) => !matches(name)));
    return [...new Set(versions.map(({ name }) => name).filter(matches))];
  }

  private save(entries: Version[]): void {
    const text = JSON.stringify({ format: FORMAT, repository: this.repository, entries }, null, 2);
    if (entries.length > 0) replaceFile(this.file.path, `${text}\n`, { mode: 0o600 });
    else remove(this.file.path);
    this.file.check();
  }
}

/** The repositories in which anything is trusted. */
export function trustedRepositories({ home }: Origin): string[] {
  const folder = join(home, "trust");
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    try {
      return `${JSON.parse(readFileSync(join(folder, name), "utf8")).repository}`;
    } catch {
      return [];
    }
  });
}
