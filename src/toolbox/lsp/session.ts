import { basename } from "node:path";
import type { InitializeResult, ServerCapabilities } from "vscode-languageserver-protocol";
import { messageOf } from "../../text/message.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { type ProcessTree, startProcess } from "../../upstreams/stdio/process.ts";
import { ANSWER_MS, Connection, Refusal } from "./connection.ts";
import { Documents } from "./documents.ts";
import { initializeParams } from "./handshake.ts";
import { type Inbox, listen } from "./inbox.ts";
import { TSSERVER } from "./languages.ts";
import type { Launch } from "./launch.ts";
import { type Change, CREATED, changesBetween, isSetting, type Snapshot } from "./snapshot.ts";
import { type Source, uriOf } from "./source.ts";
import { reloadFiles } from "./tsserver.ts";

const WATCHED_FILES = "workspace/didChangeWatchedFiles";
const INDEXING_MS = 60_000;
/** After a change of branch, a fresh start is quicker than taking in each file. */
const MAX_CHANGES = 200;

/** One running language server, and what it knows of the disk. One call uses it at a time. */
export class Session {
  readonly launch: Launch;
  readonly connection: Connection;
  readonly inbox: Inbox;
  readonly documents: Documents;
  /** Undefined until the handshake is over. */
  capabilities: ServerCapabilities | undefined;
  /** Open files whose published diagnostics date from after the last change on disk. */
  readonly current = new Set<string>();
  /** Whether it was still loading the project when the last wait for that ran out. */
  overdue = false;
  /** The disk as it was last told of it. */
  snapshot: Snapshot;
  private loaded = false;

  static async start(launch: Launch, snapshot: Snapshot, { env }: ToolOrigin): Promise<Session> {
    const child = await startProcess(launch.command, launch.server.args, { cwd: launch.root, env });
    // A call that waits for it holds a timer.
    child.unref();
    return new Session(launch, snapshot, child);
  }

  private constructor(launch: Launch, snapshot: Snapshot, child: ProcessTree) {
    const connection = new Connection(launch.server.program, child);
    this.launch = launch;
    this.snapshot = snapshot;
    this.connection = connection;
    this.inbox = listen(connection, launch);
    this.documents = new Documents(connection, this.inbox);
    // Apart from any call, so that cancelling the first one doesn't waste the start.
    connection.rpc.sendRequest<InitializeResult>("initialize", initializeParams(launch)).then(
      ({ capabilities }) => {
        connection.notify("initialized", {});
        this.configure();
        this.capabilities = capabilities;
        connection.changed();
      },
      (error) => connection.fail(`did not start: ${messageOf(error)}`),
    );
  }

  /** Whether it can be brought up to `snapshot` for a question on `path`, or has to start afresh. */
  canFollow(snapshot: Snapshot, path: string | undefined): boolean {
    const changes = changesBetween(this.snapshot, snapshot);
    if (changes.length > MAX_CHANGES) return false;
    if (changes.some((change) => isSetting(basename(change.path), this.launch.language))) return false;
    if (this.launch.server === TSSERVER || this.inbox.registered.has(WATCHED_FILES)) return true;
    return changes.every((change) => change.path === path);
  }

  /** Waits for the handshake, then tells the server of every change on disk since the last call. */
  async follow(snapshot: Snapshot, context: ToolContext): Promise<void> {
    const { connection } = this;
    if (!(await connection.until(() => !!this.capabilities, `${connection.name} to start`, context, ANSWER_MS))) {
      connection.fail(`did not start within ${seconds(ANSWER_MS)}`);
      throw connection.failure;
    }
    const changes = changesBetween(this.snapshot, snapshot);
    if ((await this.documents.reread()) || changes.length > 0) this.current.clear();
    if (changes.length > 0) await this.report(changes, context);
    this.snapshot = snapshot;
  }

  /** Opens a file and waits until the server has loaded the project. */
  async open(source: Source, context: ToolContext): Promise<void> {
    const { connection, inbox, documents } = this;
    // For a file that was closed, what the server published in answer to that may still be on its way.
    if (!documents.known.has(source.path)) this.current.add(source.path);
    else if (!documents.versionOf(source.path)) this.current.delete(source.path);
    documents.open(source);
    if (!this.loaded && this.capabilities?.documentSymbolProvider) {
      // By the time a server has parsed its first file, it has announced the indexing that this set off.
      await connection
        .request("textDocument/documentSymbol", { textDocument: { uri: source.uri } }, context)
        .catch((error) => {
          if (!(error instanceof Refusal)) throw error;
        });
    }
    this.loaded = true;
    const idle = (): boolean => inbox.ready && inbox.working.size === 0;
    // Work that has outlasted one wait may never end, so later calls don't wait for it again.
    const limitMs = this.overdue ? 0 : INDEXING_MS;
    this.overdue = !(await connection.until(idle, `${connection.name} to load the project`, context, limitMs));
  }

  private configure(): void {
    this.connection.notify("workspace/didChangeConfiguration", { settings: this.launch.configuration });
  }

  private async report(changes: Change[], context: ToolContext): Promise<void> {
    if (this.launch.server === TSSERVER) return reloadFiles(this.connection, this.documents, changes, context);
    if (!this.inbox.registered.has(WATCHED_FILES)) return;
    this.connection.notify(WATCHED_FILES, { changes: changes.map(({ path, type }) => ({ uri: uriOf(path), type })) });
    if (this.launch.server.readyLog && changes.some(({ type }) => type === CREATED)) {
      // Pyright looks for new files later, and silently if it finds none. After new settings it always reports.
      this.inbox.ready = false;
      this.configure();
    }
  }
}
