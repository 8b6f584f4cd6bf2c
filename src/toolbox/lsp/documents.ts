import type { LspClient } from "./client.ts";
import { languageIdOf } from "./languages.ts";
import type { ServerState } from "./server-state.ts";
import { readSource, type Source, uriOf } from "./source.ts";

/** How many files stay open between calls. */
const MAX_OPEN = 16;

/** The files whose text a server takes from us and not from the disk, least recently used first. */
export class Documents {
  /** Every file that has been open. */
  readonly known = new Set<string>();
  private readonly texts = new Map<string, { text: string; version: number }>();
  private lastVersion = 0;

  constructor(
    private readonly client: LspClient,
    private readonly state: ServerState,
  ) {}

  versionOf(path: string): number | undefined {
    return this.texts.get(path)?.version;
  }

  open(source: Source): void {
    const { path, uri, text } = source;
    this.update(source);
    let document = this.texts.get(path);
    if (!document) {
      document = { text, version: ++this.lastVersion };
      this.known.add(path);
      this.state.published.delete(path);
      const languageId = languageIdOf(path);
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
  async reread(): Promise<boolean> {
    for (const path of [...this.texts.keys()].slice(0, -MAX_OPEN)) this.close(path);
    const changed = [...this.texts.keys()].map(async (path) => {
      const source = await readSource(path).catch(() => this.close(path));
      return !source || this.update(source);
    });
    return (await Promise.all(changed)).includes(true);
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
