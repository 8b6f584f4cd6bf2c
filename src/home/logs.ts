import { readFileSync, statSync } from "node:fs";
import { maskAtOnce } from "../config/mask.ts";
import type { Origin } from "../config/origin.ts";
import { removeVariants, variantsOf, writeVariant } from "../disk/variants.ts";
import { digestOf } from "../text/digest.ts";
import { printable } from "../text/terminal.ts";
import { serverFile } from "./files.ts";

const SAVED_CHARS = 32_000;
/** More is masked than is shown, so that a secret which straddles the cut is still seen whole. */
const MARGIN_CHARS = 12_000;
const HELD_BYTES = 5 * SAVED_CHARS;
const TAIL_CHARS = 1500;
const SAVE_DELAY_MS = 1000;
const HEADER = /^\{"entry":"[^"]+","launch":"[^"]+"\}\n/;

/** What a log is found by: an entry, and its launch unless that could not be made. */
export interface LogOwner {
  entry: string;
  crossesUsers?: boolean;
  catalog?: { key: string; place: { folders: string[] } };
}

/** The first line of a log's file. A log without one counts for every entry of that name. */
type LogHeader = { entry?: string; launch?: string };

/** The latest log of this very launch, or else of any launch of its entry, which `isOwn` then says. */
export function readLog(
  origin: Origin,
  server: string,
  owner: LogOwner,
): { text: string; writtenAt: Date; isOwn: boolean } | undefined {
  const { entry, launch } = headerOf(owner);
  const logs = [...variantsOf(logFile(origin, server), parseHeader)].filter(
    ({ header }) => header.launch === launch || (header.entry ?? entry) === entry,
  );
  const log = logs.find(({ header }) => header.launch === launch) ?? logs[0];
  if (!log) return undefined;
  const text = readFileSync(log.file, "utf8");
  return {
    text: text.replace(HEADER, "").trimEnd(),
    writtenAt: statSync(log.file).mtime,
    isOwn: log.header.launch === launch,
  };
}

export function removeLog(origin: Origin, server: string, owner: LogOwner): void {
  removeVariants(logFile(origin, server), parseHeader, ({ launch }) => launch === headerOf(owner).launch);
}

/** The end of one process's stderr, at a fixed cost however much it prints. */
export class StderrLog {
  private held: Buffer = Buffer.alloc(0);
  private isCut = false;
  private timer: NodeJS.Timeout | undefined;
  private isSaved = true;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    private readonly origin: Origin,
    private readonly server: string,
    private readonly owner: LogOwner,
    private readonly secrets: ReadonlySet<string>,
    /** Masks a text without holding up the main thread. */
    private readonly masked: (text: string) => Promise<string>,
  ) {}

  append(chunk: Buffer): void {
    this.isCut ||= this.held.length + chunk.length > HELD_BYTES;
    this.held = Buffer.concat([this.held, chunk]).subarray(-HELD_BYTES);
    this.isSaved = false;
    this.timer ??= setTimeout(() => this.flush(), SAVE_DELAY_MS).unref();
  }

  /** What an error may show of it. A log that several users have caused is for the operator alone. */
  excerpt(): string {
    return this.owner.crossesUsers ? "" : shown(maskAtOnce(this.end(TAIL_CHARS), this.secrets, "end"), TAIL_CHARS);
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    // A full disk costs only this copy, and is reported when a catalog is saved.
    this.saving = this.saving.then(() => this.save()).catch(() => {});
    return this.saving;
  }

  private async save(): Promise<void> {
    if (this.isSaved) return;
    this.isSaved = true;
    const header = headerOf(this.owner);
    const text = `${JSON.stringify(header)}\n${shown(await this.masked(this.end(SAVED_CHARS)), SAVED_CHARS)}\n`;
    writeVariant(logFile(this.origin, this.server), text, parseHeader, ({ launch }) => launch === header.launch);
  }

  /** What is to be masked, so that this many characters can be shown. */
  private end(chars: number): string {
    const all = this.held.toString();
    const held = all.slice(-chars - MARGIN_CHARS);
    // Both ends are marked as cuts, since a secret may have begun before the one or go on after the other.
    return `${this.isCut || held.length < all.length ? held.replace(/^\S{0,4000}/, "…") : held}…`;
  }
}

function shown(masked: string, chars: number): string {
  const text = printable(masked).replace(/…$/, "").trim();
  return text.length > chars ? `…${text.slice(-chars)}` : text;
}

function headerOf({ entry, catalog }: LogOwner): LogHeader {
  return { entry, launch: digestOf([catalog?.key, catalog?.place.folders]) };
}

function logFile(origin: Origin, server: string): string {
  return serverFile(origin, "logs", server, "log");
}

function parseHeader(start: Buffer): LogHeader {
  return JSON.parse(HEADER.exec(start.toString())?.[0] ?? "{}");
}
