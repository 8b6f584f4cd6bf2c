import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { stripComments } from "jsonc-parser";
import { ConfigError } from "../error.ts";
import type { WatchedFile } from "../watched-file.ts";

/** Editors and git remove a file before they write the new one, and its rules must hold in between. */
const GONE_AFTER_MS = 300;

/** What an optional file of a project last said. An empty or half-saved file changes nothing. */
export class Source<Value> {
  value: Value | undefined;
  /** Why the file as it is now cannot be used. */
  problem: string | undefined;
  readonly path: string;
  private missingSince: number | undefined;

  constructor(
    private readonly file: WatchedFile,
    private readonly root: string,
    private readonly parse: (text: string) => Value,
  ) {
    this.path = file.path;
    this.read();
  }

  /** Says whether `value` or `problem` may have changed since the last check. */
  check(): boolean {
    const hasChanged = this.file.check();
    if (hasChanged) this.read();
    if (this.file.content !== undefined || (this.value ?? this.problem) === undefined || !this.isGone())
      return hasChanged;
    this.value = this.problem = undefined;
    return true;
  }

  private read(): void {
    const { content } = this.file;
    this.missingSince = undefined;
    try {
      if (content instanceof ConfigError) throw content;
      // A mistake turns servers off, and the save that corrects it must not turn them on half-way.
      if (!content || !stripComments(content).trim()) return;
      this.value = this.parse(content);
      this.problem = undefined;
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.problem = error.message;
    }
  }

  /** A window whose whole project has been deleted keeps that project's rules. */
  private isGone(): boolean {
    const folder = dirname(this.path);
    this.missingSince ??= Math.min(Date.now(), existsSync(folder) ? statSync(folder).ctimeMs : Date.now());
    return Math.abs(Date.now() - this.missingSince) >= GONE_AFTER_MS && existsSync(this.root);
  }
}
