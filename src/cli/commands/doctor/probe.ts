import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { HostLaunch } from "../../../import/launch.ts";
import type { ServerStatus } from "../../../meta/status.ts";
import { clipped } from "../../../text/line.ts";
import { messageOf } from "../../../text/message.ts";
import { seconds, settlesWithin } from "../../../time/wait.ts";
import { startProcess } from "../../../upstreams/stdio/process.ts";
import { IDENTITY, LEGACY_VERSION, type ToolDefinition } from "../../../wire/protocol.ts";

/** What a host finds behind its entry. */
export type Probe = { listed: string[]; servers: ServerStatus[] } | { failure: string };

const HANDSHAKE_MS = 30_000;
/** The gateway keeps each server's own time limit, so this is only for a program that is no gateway. */
const STATUS_MS = 600_000;
const STOP_MS = 5000;
const OUTPUT_CHARS = 1000;

/** Runs a host's very command: to shake hands as the host would, and with `status` to try each server from there. */
export async function probe(launch: HostLaunch): Promise<Probe> {
  try {
    let listed = await listedTools(launch);
    const servers = await statuses(launch);
    // The first list leaves out a server whose catalog took long to fetch.
    const expected = servers.reduce((sum, server) => sum + (server.listed ?? 0), 0);
    if (expected > 0) listed = await listedTools(launch);
    return { listed, servers };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

function listedTools(launch: HostLaunch): Promise<string[]> {
  return runAndAsk(launch, [], HANDSHAKE_MS, async (lines, send) => {
    const params = { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: IDENTITY };
    send({ id: 1, method: "initialize", params });
    for await (const line of lines) {
      if (!line.startsWith("{")) continue;
      const { id, result, error } = JSON.parse(line);
      if (error) throw new Error(`it answered: ${error.message}`);
      if (id === 2 && result) return result.tools.map(({ name }: ToolDefinition) => name);
      if (id !== 1 || !result) continue;
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list" });
    }
    return undefined;
  });
}

function statuses(launch: HostLaunch): Promise<ServerStatus[]> {
  return runAndAsk(launch, ["status", "--json"], STATUS_MS, async (lines) => {
    const printed: string[] = [];
    for await (const line of lines) printed.push(line);
    const start = printed.indexOf("{");
    return start < 0 ? undefined : JSON.parse(printed.slice(start).join("\n")).servers;
  });
}

/** `talk` resolves to undefined if the process ended without an answer. */
async function runAndAsk<Answer>(
  { command, args, env, cwd }: HostLaunch,
  more: string[],
  limitMs: number,
  talk: (lines: AsyncIterable<string>, send: (message: object) => void) => Promise<Answer | undefined>,
): Promise<Answer> {
  const child = await startProcess(command, [...args, ...more], { env, cwd });
  const { stdin, stdout } = child;
  const said = text(child.stderr).catch(() => "");
  const send = (message: object): void => void stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const talking = talk(createInterface({ input: stdout }), send);
  const isInTime = await settlesWithin(talking, limitMs);
  stdout.resume();
  await child.stop(isInTime ? STOP_MS : 0);
  const answer = isInTime ? await talking : undefined;
  if (answer !== undefined) return answer;
  const output = clipped((await said).trim(), OUTPUT_CHARS);
  const ending = isInTime ? `it ${await child.ended}` : `no answer in ${seconds(limitMs)}`;
  throw new Error(output ? `${ending}:\n${output}` : ending);
}
