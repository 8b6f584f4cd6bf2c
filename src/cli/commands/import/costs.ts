import { once } from "node:events";
import { selectConfig } from "../../../config/select.ts";
import type { HostLaunch } from "../../../import/launch.ts";
import { originOf } from "../../../import/launch.ts";
import type { Move, Plan } from "../../../import/plan.ts";
import { toolListing } from "../../../meta/listing.ts";
import { toolTokens } from "../../../meta/tokens.ts";
import { settlesWithin } from "../../../time/wait.ts";
import { startProcess } from "../../../upstreams/stdio/process.ts";
import { IDENTITY, LEGACY_VERSION } from "../../../wire/protocol.ts";
import { megabytesOf } from "../../group-memory.ts";
import type { PassedTrial } from "../../trial.ts";
import { withGateway } from "../../with-gateway.ts";
import type { Cost, Report } from "./report.ts";
import { launchOf } from "./trial.ts";

const GATEWAY_START_MS = 10_000;

/** Adds processes, memory and tokens to the report of a plan that has been applied. */
export async function addCosts(report: Report, plan: Plan, answers: Map<Move, PassedTrial>): Promise<void> {
  for (const each of plan.hosts) {
    const host = report.hosts.find(({ file }) => file === each.document.file);
    const running = each.moves.filter((move) => answers.has(move));
    const launch = launchOf(each, plan);
    if (!host || running.length === 0 || typeof launch === "string") continue;
    const local = running.filter(({ entry }) => "command" in entry.upstream);
    const sum = (moves: Move[], key: "tokens" | "memory"): number =>
      moves.reduce((total, move) => total + (answers.get(move)?.[key] ?? 0), 0);
    const isMeasured = local.every((move) => answers.get(move)?.memory !== undefined);
    const before: Cost = { processes: local.length, memory: isMeasured ? sum(local, "memory") : undefined };
    const after: Cost = { processes: 1, memory: await gatewayMemory(launch) };
    if (!each.host.hasToolSearch) {
      const origin = originOf(launch, plan.origin);
      const only = running.map(({ as }) => as).join(",");
      const config = selectConfig({ config: plan.config.file, profile: each.profile, only }, origin);
      before.tokens = sum(running, "tokens");
      after.tokens = await withGateway(config, origin, async (gateway) => toolTokens(toolListing(gateway)));
    }
    host.cost = { before, after };
  }
}

/** The memory in MB of a gateway that has just answered its host's handshake. */
async function gatewayMemory({ command, args, env, cwd }: HostLaunch): Promise<number | undefined> {
  const gateway = await startProcess(command, args, { env, cwd }).catch(() => undefined);
  if (!gateway) return undefined;
  const params = { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: IDENTITY };
  gateway.stderr.resume();
  gateway.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await settlesWithin(Promise.race([once(gateway.stdout, "data"), gateway.ended]), GATEWAY_START_MS);
  const memory = megabytesOf(gateway.pid);
  await gateway.stop();
  return memory;
}
