import { existsSync } from "node:fs";
import { absolutePath, type Origin } from "../../config/origin.ts";
import { applyPlan } from "../../import/apply.ts";
import type { StateReader } from "../../import/files/sqlite.ts";
import { HOSTS, type Host } from "../../import/hosts.ts";
import { type Rewrite, readJournal } from "../../import/journal.ts";
import { keepHidingEntries } from "../../import/omp/borrowed.ts";
import { makePlan } from "../../import/plan.ts";
import { changedHosts } from "../../import/profiles.ts";
import { type Choice, isSameFile } from "../../import/sources.ts";
import { undo } from "../../import/undo.ts";
import { warn } from "../../serve/warn.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { isAgreed } from "../terminal/agree.ts";
import { canAsk, print, printJson, printTable, withTilde } from "../terminal/output.ts";
import { NO_PIN } from "../tune.ts";
import { addCosts } from "./import/costs.ts";
import { printOutcome, printPlan } from "./import/print.ts";
import { reportOf } from "./import/report.ts";
import { tryMoves } from "./import/trial.ts";
import { tuneMoves, tuningNotes } from "./import/tune.ts";
import { keepUnseen } from "./import/unseen.ts";

const HOST_IDS = HOSTS.map(({ id }) => id).join(", ");

export const command: Command = {
  synopsis: "",
  about:
    "Moves the servers in your hosts' user-level settings to the gateway's config, and gives each host one entry,\n" +
    '"facade", in their place. It shows the plan first. A server that would not work the same stays where it is.\n\n' +
    `Hosts: ${HOST_IDS}`,
  options: {
    host: { type: "string", multiple: true, value: "NAME", help: "Only this host; may be given more than once" },
    from: { type: "string", value: "FILE", help: "Only this file, read as --host says or as it looks" },
    yes: { type: "boolean", short: "y", help: "Go ahead without asking" },
    undo: { type: "boolean", help: "Put the servers back, and keep the edits made since" },
    ...NO_PIN,
    "assume-on": {
      type: "string",
      multiple: true,
      value: "NAME",
      help: "Nothing is switched off in this host's window, if that cannot be read",
    },
    "drop-approvals": { type: "boolean", help: "Also move servers that a shared file's allow rules name" },
  },
  arity: [0, 0],
  run(input) {
    const choice = choiceOf(input);
    return input.options.undo ? runUndo(choice, input) : runImport(choice, input);
  },
};

async function runImport(choice: Choice, input: CommandInput): Promise<number> {
  const { json, selection, options, origin } = input;
  const dropsApprovals = options["drop-approvals"] === true;
  const assumedOn = hostsIn(options["assume-on"]).map(({ id }) => id);
  const readState = await stateReaderFor(choice, origin);
  const plan = makePlan({ ...choice, configFile: selection.config, dropsApprovals, readState, assumedOn }, origin);
  const asks = !json && canAsk();
  await keepUnseen(plan, asks && !options.yes);
  keepHidingEntries(plan);
  const planned = reportOf(plan);
  if (!json) printPlan(planned, origin);
  const hasWork = changedHosts(plan).length > 0;
  if (!hasWork && !json) print("There is nothing to import.");
  const applied = hasWork && (await isAgreed(input));
  let report = planned;
  if (applied) {
    await tuneMoves(plan, options["no-pin"] !== true);
    const answers = await tryMoves(plan, asks);
    await applyPlan(plan);
    report = reportOf(plan);
    await addCosts(report, plan, answers);
    report.notes.push(...tuningNotes(plan));
    if (!json) for (const text of tuningNotes(plan)) print(text);
    if (!json) printOutcome(planned, report, origin);
  }
  if (json) printJson({ applied, ...report });
  return statusOf(report.problems);
}

async function runUndo({ hosts, from }: Choice, input: CommandInput): Promise<number> {
  const { origin } = input;
  const file = from === undefined ? undefined : absolutePath(from, origin);
  const isChosen = (rewrite: Rewrite): boolean =>
    file
      ? rewrite.file === file || isSameFile(rewrite.file, file)
      : hosts.length === 0 || hosts.some(({ id }) => id === rewrite.host);
  const { rewrites, additions, profileSettings } = readJournal(origin);
  const restores = rewrites.filter(isChosen).map(({ host, file, servers, rules = [] }) => ({
    host,
    file,
    servers: servers.map(({ name }) => name),
    rules: rules.map((each) => each.file),
  }));
  // An import that was cut short may have reached no host.
  const hasWork = restores.length > 0 || (rewrites.length === 0 && additions.length + profileSettings.length > 0);
  if (!input.json) {
    print(hasWork ? "These go back to their hosts, and leave the gateway's config:" : "There is nothing to undo.");
    printTable(
      [],
      restores.flatMap((each) => [
        [`  ${withTilde(each.file, origin)}`, each.servers.join(", ") || "(its gateway entry)"],
        ...each.rules.map((rules) => [`  ${withTilde(rules, origin)}`, "(its rules for tools)"]),
      ]),
    );
  }
  const applied = hasWork && (await isAgreed(input));
  const { notes, problems } = applied ? await undo(isChosen, origin) : { notes: [], problems: [] };
  if (input.json) printJson({ applied, restores, notes, problems });
  else if (applied) print([...notes, ...(problems.length > 0 ? [] : ["Done. Restart these hosts."])].join("\n"));
  return statusOf(problems);
}

function choiceOf({ options }: CommandInput): Choice {
  const hosts = hostsIn(options.host);
  const from = options.from as string | undefined;
  if (from !== undefined && hosts.length > 1) throw new UsageError("--from goes with one --host at most");
  return { hosts, from };
}

function hostsIn(option: unknown): Host[] {
  return ((option ?? []) as string[]).flatMap((list) => list.split(",")).map(hostNamed);
}

/** SQLite is loaded only if a host with switches in its window may be imported. */
async function stateReaderFor({ hosts, from }: Choice, origin: Origin): Promise<StateReader | undefined> {
  const chosen = hosts.length > 0 ? hosts : HOSTS;
  const isNeeded = chosen.some((host) => host.switches && (from !== undefined || host.files(origin).some(existsSync)));
  return isNeeded ? (await import("../../import/files/sqlite.ts")).stateReader() : undefined;
}

function hostNamed(name: string): Host {
  const fold = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");
  const host = HOSTS.find(({ id, title }) => [id, title].map(fold).includes(fold(name)));
  if (!host) throw new UsageError(`there is no host "${name}"; the hosts are ${HOST_IDS}`);
  return host;
}

function statusOf(problems: string[]): number {
  for (const problem of problems) warn(problem);
  return problems.length > 0 ? 1 : 0;
}
