import { ConfigError } from "../config/error.ts";
import { mask, maskAtOnce } from "../config/mask.ts";
import type { Origin } from "../config/origin.ts";
import type { ServerConfig } from "../config/types.ts";
import { type Expanded, expandUpstream } from "../config/variables.ts";
import { messageOf } from "../text/message.ts";
import { seconds, settlesWithin } from "../time/wait.ts";
import type { Cancellation } from "../wire/cancellation.ts";
import { startProcess } from "./stdio/process.ts";
import { type ConnectContext, CredentialError, SessionLostError, type Upstream } from "./upstream.ts";

const MAX_OUTPUT = 2 ** 20;
const SHOWN_STDERR = 500;

/** Connects with each `${exec:COMMAND}` of the launch replaced by its output. */
export async function connectWithCommands(
  context: ConnectContext,
  connect: (context: ConnectContext) => Promise<Upstream>,
): Promise<Upstream> {
  const { unresolved, ...launch } = context.launch;
  if (!unresolved) return connect(context);
  const server = { ...unresolved.server, startTimeoutMs: context.settings().startTimeoutMs };
  const { upstream, secrets } = await resolveUpstream(server, unresolved.origin, context.cancellation);
  for (const secret of secrets) context.secrets.add(secret);
  const connection = await connect({ ...context, launch: { ...launch, upstream, secrets } });
  const request = connection.request.bind(connection);
  // A token that a command printed may expire. A refused request did not run, so it may go once more on a new
  // connection, for which the commands run again.
  connection.request = (...args) =>
    request(...args).catch((error) => {
      throw error instanceof CredentialError ? new SessionLostError(error.message, { cause: error }) : error;
    });
  return connection;
}

/** Expands an upstream and runs its commands, one at a time, since each may ask the user to unlock something. */
export async function resolveUpstream(
  server: ServerConfig,
  origin: Origin,
  cancellation?: Cancellation,
): Promise<Expanded> {
  const { commands, secrets } = expandUpstream(server, origin);
  const outputs = new Map<string, string>();
  for (const [command, path] of commands) {
    try {
      outputs.set(command, await outputOf(command, server, origin, cancellation));
    } catch (error) {
      // The command is not quoted, since it may hold a secret itself.
      throw new ConfigError(`the command in ${path} ${mask(messageOf(error), [...secrets, ...outputs.values()])}`);
    }
  }
  return expandUpstream(server, origin, outputs);
}

async function outputOf(
  command: string,
  { baseDir: cwd, startTimeoutMs }: ServerConfig,
  { env }: Origin,
  cancellation: Cancellation | undefined,
): Promise<string> {
  const starting = startProcess(command, [], { cwd, env, shell: true });
  const shell = await starting.catch((error) => Promise.reject(new Error(`did not run: ${messageOf(error)}`)));
  shell.stdin.end();
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    shell[name].setEncoding("utf8").on("data", (chunk: string) => {
      if (output[name].length <= MAX_OUTPUT) output[name] += chunk;
      else void shell.stop(0);
    });
  }
  const unlisten = cancellation?.listen(() => void shell.stop(0));
  const isInTime = !cancellation?.reason && (await settlesWithin(shell.ended, startTimeoutMs));
  unlisten?.();
  await shell.stop(0);
  if (cancellation?.reason) throw new Error("was stopped");
  if (!isInTime) throw new Error(`did not finish in ${seconds(startTimeoutMs)}; "startTimeoutMs" sets that limit`);
  if (Math.max(output.stdout.length, output.stderr.length) > MAX_OUTPUT) throw new Error("printed more than 1 MiB");
  const how = await shell.ended;
  const text = output.stdout.trim();
  if (how === "exited with code 0" && text) return text;
  const complaint = maskAtOnce(output.stderr.trim(), [text], "end").slice(-SHOWN_STDERR);
  throw new Error(`${how === "exited with code 0" ? "printed nothing" : how}${complaint && `: ${complaint}`}`);
}
