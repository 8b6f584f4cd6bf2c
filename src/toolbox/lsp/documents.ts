import type { LspClient } from "./client.ts";
import { type Language, languageIdOf } from "./languages.ts";
import type { ServerState } from "./server-state.ts";
import { type Source, sourceIn, uriOf } from "./source.ts";
import type { FileTree } from "./tree.ts";

/** How many files stay open between calls. */
const MAX_OPEN = 16;

/** The files whose text a server takes from us and not from the disk, least recently used first. */
export class Documents {
  /** Every file that has been open. */
  readonly known = new Set<string>();
  /** The files that the last search for uses needed, which stay open for the next. */
  kept: ReadonlySet<string> = new Set();
  private readonly texts = new Map<string, { text: string; version: number }>();
  private lastVersion = 0;

  constructor(
    private readonly client: LspClient,
    private readonly state: ServerState,
    private readonly language: Language,
  ) {}

  versionOf(path: string): number | undefined {
    return this.texts.get(path)?.version;
  }

  get paths(): string[] {
    return [...this.texts.keys()];
  }

  open(source: Source): void {
    const { path, uri, text } = source;
    this.update(source);
    let document = this.texts.get(path);
    if (!document) {
      document = { text, version: ++this.lastVersion };
      this.known.add(path);
      this.state.published.delete(path);
      const languageId = languageIdOf(path, this.language);
      this.client.notify("textDocument/didOpen", { textDocument: { uri, languageId, ...document } });
    }
    this.texts.delete(path);
    this.texts.set(path, document);
  }

  close(path: string): void {
    if (!this.texts.delete(path)) return;
    this.client.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }

  /** Sends what has changed on disk, and closes what can no longer be read. Says whether there was any such file. */
  reread(tree: FileTree): boolean {
    const others = [...this.texts.keys()].filter((path) => !this.kept.has(path));
    for (const path of others.slice(0, -MAX_OPEN)) this.close(path);
    const changed = [...this.texts.keys()].map((path) => {
      const source = sourceIn(tree, path);
      if (!source) this.close(path);
      return !source || this.update(source);
    });
    return changed.includes(true);
  }

  private update({ path, uri, text }: Source): boolean {
    const document = this.texts.get(path);
    if (!document || document.text === text) return false;
    const version = ++this.lastVersion;
    this.texts.set(path, { text, version });
    this.client.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    return true;
  }
}
