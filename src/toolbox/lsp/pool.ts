import type { ToolContext } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import type { Launch } from "./launch.ts";
import { Session } from "./session.ts";
import { takeSnapshot } from "./snapshot.ts";
import { waitFor } from "./waiting.ts";
import { MAX_ENTRIES } from "./walk.ts";
import { repositoryOf } from "./workspace.ts";

const IDLE_MS: number = 5 * 60_000;
const MAX_IDLE_SERVERS = 6;

/** A place for one server. All that happens to it, stopping included, takes its turn in one queue. */
interface Slot {
  session?: Session | undefined;
  queue: Promise<unknown>;
  leases: number;
  idleTimer?: NodeJS.Timeout;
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

/** Runs `work`, a question on `path` if it has one, with a server that knows the disk as it is now. */
export async function lease<Result>(
  launch: Launch,
  path: string | undefined,
  context: ToolContext,
  work: (session: Session) => Promise<Result>,
): Promise<Leased<Result>> {
  const slots = slotsOf(context);
  const key = `${launch.command}\0${launch.root}`;
  const slot = slots.get(key) ?? { queue: Promise.resolve(), leases: 0 };
  slots.delete(key);
  slots.set(key, slot);
  clearTimeout(slot.idleTimer);
  slot.leases++;

  const previous = slot.queue;
  const turn = waitFor(previous, `earlier calls to ${launch.server.program}`, context).then(() =>
    run(slot, launch, path, context, work),
  );
  slot.queue = Promise.allSettled([previous, turn]).then(() => {});
  try {
    return await turn;
  } finally {
    if (--slot.leases === 0) slot.idleTimer = setTimeout(() => void stop(slot), IDLE_MS).unref();
    const idle = [...slots.values()].filter((each) => each.session && each.leases === 0);
    for (const each of idle.slice(0, -MAX_IDLE_SERVERS)) void stop(each);
  }
}

export function runningServers(context: ToolContext): Launch[] {
  return [...slotsOf(context).values()].flatMap(({ session }) =>
    session && !session.connection.failure ? session.launch : [],
  );
}

async function run<Result>(
  slot: Slot,
  launch: Launch,
  path: string | undefined,
  context: ToolContext,
  work: (session: Session) => Promise<Result>,
): Promise<Leased<Result>> {
  const folder = repositoryOf(launch.root, context.origin);
  const snapshot = await takeSnapshot(folder, launch.language, context);
  const notes: string[] = [];
  if (!snapshot.complete) notes.push(`${folder} has over ${MAX_ENTRIES} files; changes to the deepest may be missed.`);
  for (let retried = false; ; retried = true) {
    const failure = slot.session?.connection.failure;
    if (failure) notes.push(`The server was restarted: ${failure.message}`);
    if (failure || !slot.session?.canFollow(snapshot, path)) {
      await discard(slot);
      slot.session = await Session.start(launch, snapshot, context.origin);
    }
    const { session } = slot;
    try {
      await session.follow(snapshot, context);
      const result = await work(session);
      if (session.connection.failure) throw session.connection.failure;
      if (session.overdue) notes.push(`${session.connection.name} is still indexing, so this may be incomplete.`);
      return { result, notes };
    } catch (error) {
      if (!session.connection.failure) throw error;
      // A question changes nothing, so after a crash it is safe to ask again.
      if (session.capabilities && !retried) continue;
      await discard(slot);
      throw error;
    }
  }
}

function stop(slot: Slot): Promise<unknown> {
  clearTimeout(slot.idleTimer);
  slot.queue = slot.queue.then(() => discard(slot));
  return slot.queue;
}

async function discard(slot: Slot): Promise<void> {
  const { session } = slot;
  slot.session = undefined;
  await session?.connection.stop();
}
