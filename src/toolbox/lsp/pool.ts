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
interface Slot {
  server?: LanguageServer | undefined;
  queue: Promise<unknown>;
  leases: number;
  idleTimer?: Deadline;
}

export interface Leased<Result> {
  result: Result;
  /** What the reader should know of this answer. */
  notes: string[];
}

/** By command and workspace, least recently used first. */
const slotsOf = perServer(
  () => new Map<string, Slot>(),
  (slots) => Promise.all([...slots.values()].map(stop)),
);

/** Runs `work`, a query on `path` if it has one, with a server that knows the disk as it is now. */
export async function lease<Result>(
  launch: LspLaunch,
  path: string | undefined,
  context: ToolContext,
  work: (server: LanguageServer) => Promise<Result>,
): Promise<Leased<Result>> {
  const slots = slotsOf(context);
  const key = `${launch.language.id}\0${launch.command}\0${launch.root}`;
  const slot = slots.get(key) ?? { queue: Promise.resolve(), leases: 0 };
  slots.delete(key);
  slots.set(key, slot);
  slot.idleTimer?.clear();
  slot.leases++;

  const previous = slot.queue;
  const turn = waitFor(previous, `earlier calls to ${launch.spec.program}`, context).then(() =>
    run(slot, launch, path, context, work),
  );
  slot.queue = Promise.allSettled([previous, turn]).then(() => {});
  try {
    return await turn;
  } finally {
    if (--slot.leases === 0) slot.idleTimer = new Deadline(IDLE_MS, () => void stop(slot)).unref();
    const idle = [...slots.values()].filter((each) => each.server && each.leases === 0);
    for (const each of idle.slice(0, -MAX_IDLE_SERVERS)) void stop(each);
  }
}

export function runningServers(context: ToolContext): LspLaunch[] {
  return [...slotsOf(context).values()].flatMap(({ server }) =>
    server && !server.client.failure ? server.launch : [],
  );
}

async function run<Result>(
  slot: Slot,
  launch: LspLaunch,
  path: string | undefined,
  context: ToolContext,
  work: (server: LanguageServer) => Promise<Result>,
): Promise<Leased<Result>> {
  const folder = repositoryOf(launch.root, await context.project(), context.origin);
  const tree = await currentTree(folder, context);
  const notes: string[] = [];
  if (!tree.isComplete)
    notes.push(`${folder} has over ${MAX_ENTRIES} files; the deepest are not followed or searched.`);
  for (let retried = false; ; retried = true) {
    const failure = slot.server?.client.failure;
    if (failure) notes.push(`The server was restarted: ${failure.message}`);
    if (failure || slot.server?.tree !== tree || !slot.server.canSync(path)) {
      await discard(slot);
      slot.server = await LanguageServer.start(launch, tree, context.origin);
    }
    const { server } = slot;
    try {
      await server.sync(context);
      const result = await work(server);
      if (server.client.failure) throw server.client.failure;
      if (server.isStillIndexing) notes.push(`${server.client.name} is still indexing, so this may be incomplete.`);
      return { result, notes };
    } catch (error) {
      if (!server.client.failure) throw error;
      // A query changes nothing, so after a crash it is safe to ask again.
      if (server.capabilities && !retried) continue;
      await discard(slot);
      throw error;
    }
  }
}

function stop(slot: Slot): Promise<unknown> {
  slot.idleTimer?.clear();
  slot.queue = slot.queue.then(() => discard(slot));
  return slot.queue;
}

async function discard(slot: Slot): Promise<void> {
  const { server } = slot;
  slot.server = undefined;
  await server?.stop();
}
