import type { Connection } from "./connection.ts";
import type { Inbox } from "./inbox.ts";
import { languageIdOf } from "./languages.ts";
import { readSource, type Source, uriOf } from "./source.ts";

/** Between calls. */
const MAX_OPEN = 16;

/** The files whose text a server takes from us and not from the disk, least recently used first. */
export class Documents {
  /** Every file that has been open. */
  readonly known = new Set<string>();
  private readonly texts = new Map<string, { text: string; version: number }>();
  private readonly connection: Connection;
  private readonly inbox: Inbox;
  private lastVersion = 0;

  constructor(connection: Connection, inbox: Inbox) {
    this.connection = connection;
    this.inbox = inbox;
  }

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
      this.inbox.published.delete(path);
      const languageId = languageIdOf(path);
      this.connection.notify("textDocument/didOpen", { textDocument: { uri, languageId, ...document } });
    }
    this.texts.delete(path);
    this.texts.set(path, document);
  }

  close(path: string): void {
    if (!this.texts.delete(path)) return;
    this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }

  /** Sends what has changed on disk, and closes what can no longer be read. Says whether there was any such file. */
  async reread(): Promise<boolean> {
    for (const path of [...this.texts.keys()].slice(0, -MAX_OPEN)) this.close(path);
    const changed = await Promise.all(
      [...this.texts.keys()].map((path) =>
        readSource(path).then(
          (source) => this.update(source),
          () => {
            this.close(path);
            return true;
          },
        ),
      ),
    );
    return changed.includes(true);
  }

  private update({ path, uri, text }: Source): boolean {
    const document = this.texts.get(path);
    if (!document || document.text === text) return false;
    const version = ++this.lastVersion;
    this.texts.set(path, { text, version });
    this.connection.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    return true;
  }
}
