import { resolve } from "node:path";
import { expandHome } from "../../config/origin.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import { describeFate, describeOutcome, describeState } from "./report.ts";
import { Session } from "./session.ts";
import type { ReplArguments } from "./tools.ts";

type Sessions = Map<string, Session>;

const MAX_SESSIONS = 16;
const PROGRESS_MS = 1000;

const sessionsOf = perServer(
  (): Sessions => new Map(),
  (sessions) => Promise.all([...sessions.values()].map((session) => session.close())),
);

/** Only `execute` waits for its turn or starts a process. */
export async function repl(args: ReplArguments, context: ToolContext): Promise<string> {
  const sessions = sessionsOf(context);
  const { action, researchSessionID: id } = args;
  // Also awaited where it is not needed, so that an interrupt cannot overtake the code that was sent before it.
  const project = await context.project();
  if (action === "execute") return execute(args, sessions, project, context);
  const session = sessions.get(id);
  if (!session) return `There is no session "${id}".`;
  if (action === "get_state") return describeState(session);
  if (action === "interrupt") {
    const outcome = await session.interrupt();
    return outcome ? describeFate(outcome) : "No code is running.";
  }
  sessions.delete(id);
  await session.close();
  return `Session "${id}" was reset: its process and variables are gone.`;
}

async function execute(
  args: ReplArguments,
  sessions: Sessions,
  project: string,
  context: ToolContext,
): Promise<string> {
  const { code, projectDir, researchSessionID: id } = args;
  if (code === undefined) throw new Error('The action "execute" needs code.');
  const folder = resolve(project, expandHome(projectDir ?? ".", context.origin.userHome));
  const session = sessions.get(id) ?? open(sessions, id, new Session(folder, context.origin));
  if (projectDir !== undefined && folder !== session.folder) {
    throw new Error(`Session "${id}" runs in ${session.folder}. Reset it, or use another name for ${folder}.`);
  }
  const heartbeat = setInterval(() => context.progress(), PROGRESS_MS);
  try {
    const outcome = await session.execute({ ...args, code }, context.signal);
    const report = describeOutcome(outcome, args.executionLabel);
    if (outcome.stopped || outcome.end || outcome.reply?.error) throw new Error(report);
    return report;
  } finally {
    clearInterval(heartbeat);
    if (!session.interpreter && session.calls === 0 && sessions.get(id) === session) sessions.delete(id);
  }
}

/** A session holds someone's work, so none is dropped to make room. */
function open(sessions: Sessions, id: string, session: Session): Session {
  if (sessions.size >= MAX_SESSIONS) {
    throw new Error(
      `${MAX_SESSIONS} sessions are open, which is the limit. Reset one: ${[...sessions.keys()].join(", ")}`,
    );
  }
  sessions.set(id, session);
  return session;
}
