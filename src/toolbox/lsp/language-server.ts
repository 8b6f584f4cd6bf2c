import type { InitializeResult, ServerCapabilities } from "vscode-languageserver-protocol";
import { messageOf } from "../../text/message.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import type { ProcessTree } from "../../upstreams/stdio/process.ts";
import { startResident } from "../resident.ts";
import { type Change, CREATED, changesFor, isSetting } from "./changes.ts";
import { ANSWER_MS, LspClient, unlessRefused } from "./client.ts";
import { Documents } from "./documents.ts";
import { initializeParams } from "./handshake.ts";
import { TSSERVER } from "./languages.ts";
import type { LspLaunch } from "./launch.ts";
import { Reach } from "./reach.ts";
import { listen, type ServerState } from "./server-state.ts";
import { type Source, uriOf } from "./source.ts";
import type { Changes, FileTree } from "./tree.ts";
import { projectFiles, reloadFiles } from "./tsserver.ts";

const WATCHED_FILES = "workspace/didChangeWatchedFiles";
const INDEXING_MS = 60_000;
/** After a change of branch, a fresh start is quicker than reporting each file. */
const MAX_CHANGES = 200;
const MAX_PROJECTS = 100;

/** One running language server, and what it knows of the disk. One call uses it at a time. */
export class LanguageServer {
  readonly launch: LspLaunch;
  readonly client: LspClient;
  readonly state: ServerState;
  readonly documents: Documents;
  /** Undefined until the handshake is over. */
  capabilities: ServerCapabilities | undefined;
  /** Open files whose published diagnostics date from after the last change on disk. */
  readonly freshDiagnostics = new Set<string>();
  /** Whether it was still loading the project when the last wait for that ran out. */
  isStillIndexing = false;
  readonly tree: FileTree;
  readonly reach: Reach;
  /** The files of each opened file's TypeScript project, until something changes on disk. */
  private readonly projects = new Map<string, Set<string>>();
  /** What has changed since the server was last told. */
  private readonly unreported: Changes = new Map();
  private loaded = false;

  static async start(launch: LspLaunch, tree: FileTree, origin: ToolOrigin): Promise<LanguageServer> {
    const child = await startResident(launch.command, launch.args, launch.root, origin);
    return new LanguageServer(launch, tree, child, origin);
  }

  private constructor(launch: LspLaunch, tree: FileTree, child: ProcessTree, origin: ToolOrigin) {
    const client = new LspClient(launch.spec.program, child);
    this.launch = launch;
    this.tree = tree;
    tree.subscribers.add(this.unreported);
    this.reach = new Reach(launch, tree, origin);
    this.client = client;
    this.state = listen(client, launch);
    this.documents = new Documents(client, this.state, launch.language);
    // The handshake belongs to no call, so cancelling the first call doesn't waste the start.
    client.rpc.sendRequest<InitializeResult>("initialize", initializeParams(launch)).then(
      ({ capabilities }) => {
        client.notify("initialized", {});
        this.configure();
        this.capabilities = capabilities;
        client.changed();
      },
      (error) => client.fail(`did not start: ${messageOf(error)}`),
    );
  }

  /** Whether it can be brought up to date for a query on `path`, or has to start afresh. */
  async canSync(path: string | undefined, context: ToolContext): Promise<boolean> {
    const edits = await this.reach.takeEdits(this.state.globs, context);
    // Other servers may know such a file by another path, or read a library again only after a delay.
    if (!edits || (edits.length > 0 && this.launch.spec !== TSSERVER)) return false;
    for (const edited of edits) this.unreported.set(edited, true);
    const changes = changesFor(this.launch.language, this.unreported, this.tree);
    if (changes.length > MAX_CHANGES) return false;
    if (changes.some((change) => isSetting(change.path, this.launch.language))) return false;
    if (this.launch.spec === TSSERVER || this.state.registered.has(WATCHED_FILES)) return true;
    return changes.every((change) => change.path === path);
  }

  /** Waits for the handshake, then tells the server of every change on disk since the last call. */
  async sync(context: ToolContext): Promise<void> {
    const { client } = this;
    if (!(await client.until(() => !!this.capabilities, `${client.name} to start`, context, ANSWER_MS))) {
      client.fail(`did not start within ${seconds(ANSWER_MS)}`);
      throw client.failure;
    }
    const changes = changesFor(this.launch.language, this.unreported, this.tree);
    const taken = [...this.unreported];
    this.unreported.clear();
    if (this.documents.reread(this.tree) || changes.length > 0) {
      this.freshDiagnostics.clear();
      this.projects.clear();
    }
    if (changes.length === 0) return;
    for (const { path } of changes) this.reach.scanned.delete(path);
    await this.report(changes, context).catch((error) => {
      // The call was cancelled, so the next one reports them.
      for (const [path, existed] of taken) this.unreported.set(path, existed);
      throw error;
    });
  }

  /** Has what the server loaded for a call followed from now on. The call's answer does not wait for that. */
  afterCall(callContext: ToolContext): void {
    this.reach.followLoaded(async (signal) => {
      const { paths } = this.documents;
      if (this.launch.spec !== TSSERVER) return [paths];
      const projects: Set<string>[] = [];
      for (const path of paths) {
        if (projects.some((files) => files.has(path))) continue;
        projects.push(await this.projectOf(path, { ...callContext, signal, progress() {} }));
      }
      return projects;
    });
  }

  /** The files of the TypeScript project of an open file. */
  async projectOf(path: string, context: ToolContext): Promise<Set<string>> {
    const files = this.projects.get(path) ?? (await projectFiles(this.client, path, context));
    if (this.projects.size > MAX_PROJECTS) this.projects.clear();
    this.projects.set(path, files);
    return files;
  }

  async stop(): Promise<void> {
    this.reach.stop();
    this.tree.subscribers.delete(this.unreported);
    await this.client.stop();
  }

  /** Opens a file and waits until the server has loaded the project. */
  async open(source: Source, context: ToolContext): Promise<void> {
    const { client, state, documents } = this;
    // If the file was open before, the empty diagnostics that closing it caused may still be on their way.
    if (!documents.known.has(source.path)) this.freshDiagnostics.add(source.path);
    else if (!documents.versionOf(source.path)) this.freshDiagnostics.delete(source.path);
    documents.open(source);
    if (!this.loaded && this.capabilities?.documentSymbolProvider) {
      // A server announces its indexing before it has parsed the first file, so after this wait `state.working` is up
      // to date.
      await this.waitUntilParsed(source, context);
    }
    this.loaded = true;
    const idle = (): boolean => state.ready && state.working.size === 0;
    if (idle()) {
      this.isStillIndexing = false;
      return;
    }
    // Work that has outlasted one wait may never end, so later calls don't wait for it again.
    const limitMs = this.isStillIndexing ? 0 : INDEXING_MS;
    this.isStillIndexing = !(await client.until(idle, `${client.name} to load the project`, context, limitMs));
  }

  /** A server answers a request on a file only once it has parsed it. */
  async waitUntilParsed({ uri }: Source, context: ToolContext): Promise<void> {
    await unlessRefused(this.client.request("textDocument/documentSymbol", { textDocument: { uri } }, context));
  }

  private configure(): void {
    this.client.notify("workspace/didChangeConfiguration", { settings: this.launch.configuration });
  }

  private async report(changes: Change[], context: ToolContext): Promise<void> {
    if (this.launch.spec === TSSERVER) return reloadFiles(this.client, this.documents, this.tree, changes, context);
    if (!this.state.registered.has(WATCHED_FILES)) return;
    this.client.notify(WATCHED_FILES, { changes: changes.map(({ path, type }) => ({ uri: uriOf(path), type })) });
    if (this.launch.spec.readyLog && changes.some(({ type }) => type === CREATED)) {
      // Pyright looks for new files later, and says nothing if it finds none. After it gets settings it always logs
      // that it has looked, which can be waited for.
      this.state.ready = false;
      this.configure();
    }
  }
}
