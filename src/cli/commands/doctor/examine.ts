import { existsSync } from "node:fs";
import { ConfigError } from "../../../config/error.ts";
import { loadConfig } from "../../../config/load.ts";
import { namesIn } from "../../../config/names.ts";
import type { Origin } from "../../../config/origin.ts";
import { applySelection, selectConfig } from "../../../config/select.ts";
import type { Config } from "../../../config/types.ts";
import { planMigration } from "../../../import/migrate.ts";
import { fileProblem } from "../../../import/sources.ts";
import { changedTools, type ServerStatus } from "../../../meta/status.ts";
import type { CommandInput } from "../../command.ts";
import { findGateways, type HostGateway, runsOn } from "../../manage/gateways.ts";
import { showProgress } from "../../terminal/output.ts";
import { tryServers } from "../../try-servers.ts";
import { withGateway } from "../../with-gateway.ts";
import type { Finding, Repair } from "./finding.ts";
import { knownServerRepairs } from "./known.ts";
import { movedGateway, movedServer } from "./paths.ts";
import { probe } from "./probe.ts";
import { namesAny, orphanedRules, projectServers, staleHostRules } from "./rules.ts";

export interface Examination {
  hosts: HostReport[];
  findings: Finding[];
  /** Worth knowing, but not wrong. */
  notes: string[];
  /** What `--fix` would do, although nothing is wrong. */
  improvements: Repair[];
}

export interface HostReport {
  host: string;
  title: string;
  file: string;
  entry: string;
  starts: boolean;
  servers: ServerStatus[];
}

/** Starts each host's gateway and each server, and changes no setting. */
export async function examine({ selection, origin }: CommandInput): Promise<Examination> {
  const result: Examination = { hosts: [], findings: [], notes: [], improvements: [] };
  const { findings } = result;
  const found = findGateways(origin);
  for (const problem of found.problems) findings.push({ subject: "Hosts", problem });
  const user = reporting("Config", findings, () => loadConfig(selection.config, origin));
  const config = user && selectConfig({ config: selection.config }, origin);
  const isChosen = (gateway: HostGateway): boolean =>
    (selection.config === undefined || !user || runsOn(gateway, user.file)) &&
    (selection.profile === undefined || gateway.selection.profile === selection.profile);
  const gateways = found.gateways.filter(isChosen);
  if (gateways.length === 0)
    findings.push({ subject: "Hosts", problem: 'none of them starts the gateway. "mcp-facade import" sets them up.' });

  // A rule for a project's server, or for one that it hides, cannot be judged from one folder.
  const inProjects = reporting("Hosts", [], () => projectServers(selection.config, origin)) ?? [];
  const orphans = config ? orphanedRules(config, inProjects) : [];
  const moved = user?.servers.flatMap((server) => movedServer(server, origin) ?? []) ?? [];
  findings.push(...moved, ...orphans.map(({ finding }) => finding));
  const note = (servers: ServerStatus[], host?: string): void => {
    const off = servers.filter(({ state }) => state !== "ready").map(({ name }) => name);
    // A rule for a server that is off for now is no mistake, and a rule for a missing server has been reported above.
    const isMistake = (mistake: string): boolean => {
      const glob = /^"(.*?)" in "/.exec(mistake)?.[1] ?? "";
      return !namesAny(glob, [...off, ...inProjects]) && !orphans.some((orphan) => orphan.glob === glob);
    };
    for (const { name, cause, advice, unreviewed, mistakes } of servers) {
      if (advice && !result.notes.includes(`${name}: ${advice}`)) result.notes.push(`${name}: ${advice}`);
      const isMoved = moved.some(({ subject }) => subject === name);
      const changed = unreviewed ? [changedTools(unreviewed)] : [];
      for (const problem of [...(cause && !isMoved ? [cause] : []), ...changed, ...mistakes.filter(isMistake)]) {
        const same = findings.find((each) => each.subject === name && each.problem === problem);
        if (!same) findings.push({ subject: name, problem, hosts: host ? [host] : [] });
        else if (host) same.hosts?.push(host);
      }
    }
  };

  // One at a time, since two copies of a server may want one port or lock.
  for (const gateway of gateways) {
    const report = await examineHost(gateway, inProjects, findings, origin);
    result.hosts.push(report);
    note(report.servers, report.title);
  }
  showProgress("");
  if (!user || !config) return result;

  result.improvements = await knownServerRepairs(user, origin);
  const isWhole = selection.profile === undefined;
  const tried = result.hosts.flatMap(({ servers }, at) =>
    runsOn(gateways[at] as HostGateway, user.file) ? servers.map(({ name }) => name) : [],
  );
  const isUntried = ({ name }: { name: string }): boolean => isWhole && !tried.includes(name);
  const rest = { ...config, servers: config.servers.filter(isUntried), broken: config.broken.filter(isUntried) };
  note(await tryHere(rest, origin));
  findings.push(
    ...user.warnings.map((problem) => ({ subject: "Config", problem })).filter(() => namesIn(user).length > 0),
  );
  if (isWhole && gateways.length > 0) {
    const ours = gateways.filter((gateway) => runsOn(gateway, user.file));
    findings.push(...unreachable(user, ours));
    if (user.file) findings.push(...(reporting("Hosts", findings, () => migration(user.file, origin)) ?? []));
  }
  return result;
}

async function examineHost(
  gateway: HostGateway,
  inProjects: string[],
  findings: Finding[],
  origin: Origin,
): Promise<HostReport> {
  const { host, document, node, launch } = gateway;
  const report = { host: host.id, title: host.title, file: document.file, entry: node.key, starts: false, servers: [] };
  showProgress(`Starting as ${host.title} would`);
  const moved = movedGateway(gateway, origin);
  if (moved) {
    const { canStart, ...finding } = moved;
    findings.push(finding);
    if (!canStart) return report;
  }
  const answer = existsSync(launch.cwd) ? await probe(launch) : { failure: `its folder ${launch.cwd} is gone` };
  if ("failure" in answer) {
    findings.push({ subject: host.title, problem: `its gateway does not start: ${answer.failure}` });
    return report;
  }
  const absent = answer.servers.filter(({ state }) => state !== "ready").map(({ name }) => name);
  if (gateway.selection.server === undefined || absent.length === 0)
    findings.push(
      ...(reporting(host.title, findings, () =>
        staleHostRules(gateway, answer.listed, [...absent, ...inProjects], origin),
      ) ?? []),
    );
  return { ...report, starts: true, servers: answer.servers };
}

/** The servers that no host has tried are tried from this terminal. Rules are left out, as they may be for the others. */
async function tryHere(config: Config, origin: Origin): Promise<ServerStatus[]> {
  const statuses = await withGateway(config, { ...origin, warn() {} }, (gateway) => tryServers(gateway));
  return statuses.map((status) => {
    const inherited = config.servers.find(({ name }) => name === status.name)?.inherited ?? [];
    const mistakes = status.mistakes.filter((mistake) => !inherited.some((glob) => mistake.startsWith(`"${glob}"`)));
    return { ...status, mistakes };
  });
}

function unreachable(config: Config, gateways: HostGateway[]): Finding[] {
  const reached = gateways.flatMap(({ selection }) => namesIn(applySelection(config, selection).config));
  const profile = gateways.find(({ selection }) => selection.profile !== undefined)?.selection.profile;
  return config.servers
    .filter(({ name }) => !reached.includes(name))
    .map(({ name, profiles }) => {
      const advice = `To give it to one: mcp-facade enable ${name} --profile ${profile}`;
      const cause =
        gateways.length === 0
          ? `none of them uses ${config.file ?? "this config"}`
          : profiles && profile
            ? `none of them uses its profiles (${profiles.join(", ") || "it has none"}). ${advice}`
            : "their --only, --server or --profile leaves it out";
      return { subject: name, problem: `no host can reach it: ${cause}` };
    });
}

function migration(file: string | undefined, origin: Origin): Finding[] {
  const { hosts } = planMigration(file, origin);
  // All hosts move in one step, by a plan that is made once the other repairs are done.
  let moving: Promise<void> | undefined;
  const move = async (): Promise<void> => {
    const problems = await planMigration(file, origin).apply();
    if (problems.length > 0) throw new ConfigError(problems.join("\n"));
  };
  return hosts.map(({ title, file: hostFile, profile, gains }) => ({
    subject: title,
    problem: "its gateway has no profile, so servers that are added or removed don't reach it as they should",
    repair: {
      file: hostFile,
      steps: [
        `start the gateway with --profile ${profile}`,
        ...(gains.length > 0 ? [`it gains ${gains.join(", ")}`] : []),
      ],
      apply: () => (moving ??= move()),
    },
  }));
}

/** A file that cannot be read is a finding, and no reason to stop. */
function reporting<Result>(subject: string, findings: Finding[], work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    findings.push({ subject, problem: fileProblem(error) });
    return undefined;
  }
}
