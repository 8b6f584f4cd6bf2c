import { Deadline } from "../../time/deadline.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import { LanguageServer } from "./language-server.ts";
import type { LspLaunch } from "./launch.ts";
import { MAX_ENTRIES } from "./project-files.ts";
import { currentTree } from "./tree.ts";
import { waitFor } from "./waiting.ts";
import { repositoryOf } from "./workspace.ts";

const IDLE_MS: number = 5 * 60_000;
const MAX_IDLE_SERVERS = 6;

/** The pool's entry for one server. Its calls and its stop go through one queue. */
interface PoolEntry {
  server?: LanguageServer | undefined;
  queue: Promise<unknown>;
  leases: number;
  idleTimer?: Deadline;
}

export interface WithNotes<Result> {
  result: Result;
  /** What the reader should know of this answer. */
  notes: string[];
}

/** By command and workspace, least recently used first. */
const entriesOf = perServer(
  () => new Map<string, PoolEntry>(),
  (entries) => Promise.all([...entries.values()].map(stop)),
);

/** Runs `work`, a query on `path` if it has one, with a server that knows the disk as it is now. */
export async function lease<Result>(
  launch: LspLaunch,
  path: string | undefined,
  context: ToolContext,
  work: (server: LanguageServer) => Promise<Result>,
): Promise<WithNotes<Result>> {
  const entries = entriesOf(context);
  const key = `${launch.language.id}\0${launch.command}\0${launch.root}`;
  const entry = entries.get(key) ?? { queue: Promise.resolve(), leases: 0 };
  entries.delete(key);
  entries.set(key, entry);
  entry.idleTimer?.clear();
  entry.leases++;

  const previous = entry.queue;
  const turn = waitFor(previous, `earlier calls to ${launch.spec.program}`, context).then(() =>
    run(entry, launch, path, context, work),
  );
  entry.queue = Promise.allSettled([previous, turn]).then(() => {});
  try {
    return await turn;
  } finally {
    if (--entry.leases === 0) entry.idleTimer = new Deadline(IDLE_MS, () => void stop(entry)).unref();
    const idle = [...entries.values()].filter((each) => each.server && each.leases === 0);
    for (const each of idle.slice(0, -MAX_IDLE_SERVERS)) void stop(each);
  }
}

export function runningServers(context: ToolContext): LspLaunch[] {
  return [...entriesOf(context).values()].flatMap(({ server }) =>
    server && !server.client.failure ? server.launch : [],
  );
}

async function run<Result>(
  entry: PoolEntry,
  launch: LspLaunch,
  path: string | undefined,
  context: ToolContext,
  work: (server: LanguageServer) => Promise<Result>,
): Promise<WithNotes<Result>> {
  const folder = repositoryOf(launch.root, await context.project(), context.origin);
  const tree = await currentTree(folder, context);
  const notes: string[] = [];
  if (!tree.isComplete)
    notes.push(`${folder} has over ${MAX_ENTRIES} files; the deepest are not followed or searched.`);
  for (let retried = false; ; retried = true) {
    const failure = entry.server?.client.failure;
    if (failure) notes.push(`The server was restarted: ${failure.message}`);
    if (failure || entry.server?.tree !== tree || !(await entry.server.canSync(path, context))) {
      await discard(entry);
      entry.server = await LanguageServer.start(launch, tree, context.origin);
    }
    const { server } = entry;
    try {
      await server.sync(context);
      const result = await work(server);
      if (server.client.failure) throw server.client.failure;
      if (server.isStillIndexing) notes.push(`${server.client.name} is still indexing, so this may be incomplete.`);
      if (server.reach.gap) notes.push(server.reach.gap);
      return { result, notes };
    } catch (error) {
      if (!server.client.failure) throw error;
      // A query changes nothing, so after a crash it is safe to ask again.
      if (server.capabilities && !retried) continue;
      await discard(entry);
      throw error;
    } finally {
      server.afterCall(context);
    }
  }
}

function stop(entry: PoolEntry): Promise<unknown> {
  entry.idleTimer?.clear();
  entry.queue = entry.queue.then(() => discard(entry));
  return entry.queue;
}

async function discard(entry: PoolEntry): Promise<void> {
  const { server } = entry;
  entry.server = undefined;
  await server?.stop();
}
