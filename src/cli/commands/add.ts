import { dirname } from "node:path";
import { ConfigError } from "../../config/error.ts";
import { serverOf } from "../../config/load.ts";
import { withEditLock } from "../../config/lock.ts";
import { selectConfig } from "../../config/select.ts";
import { startsGateway } from "../../config/self-entry.ts";
import type { ServerConfig } from "../../config/types.ts";
import type { Tuning } from "../../import/known.ts";
import { messageOf } from "../../text/message.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { EntryFile, PROJECT_OPTION } from "../manage/entry-file.ts";
import { findGateways, runsOn } from "../manage/gateways.ts";
import { askYesNo, note, print, printJson, styled } from "../terminal/output.ts";
import { fetchCatalogs, type Trial } from "../trial.ts";
import { dropTuning, NO_PIN, tuneEntry } from "../tune.ts";
import { fillPlaceholders } from "./add/placeholders.ts";
import { type NamedDraft, readRequest } from "./add/request.ts";
import { checkDrafts, saveDrafts } from "./add/save.ts";

interface Addition {
  name: string;
  /** Absent unless it has answered. */
  tools: number | undefined;
  secrets: string[];
  needsLogin: boolean;
  /** On its pin and its sharing. */
  notes?: string[];
}

export const command: Command = {
  synopsis: "NAME -- COMMAND... | NAME URL | [NAME] -",
  about:
    "Adds a server for every host, in open windows too. - reads the JSON snippet of a README from stdin.\n" +
    "The server is tried first, and nothing is written if it fails. Its secrets go to the store, and a login is offered.\n\n" +
    "  mcp-facade add memory -- npx -y @modelcontextprotocol/server-memory\n" +
    "  mcp-facade add tracker https://tracker.example.com/mcp\n" +
    "  pbpaste | mcp-facade add -",
  options: {
    env: { type: "string", short: "e", multiple: true, value: "KEY=VALUE", help: "A variable for the command" },
    header: { type: "string", short: "H", multiple: true, value: '"NAME: VALUE"', help: "A header for the address" },
    transport: { type: "string", short: "t", value: "stdio|http|sse", help: "By default it is found out" },
    "client-id": { type: "string", value: "ID", help: "An OAuth client that is already registered" },
    "client-secret": { type: "boolean", help: "Ask for that client's secret, or read $MCP_CLIENT_SECRET" },
    "callback-port": { type: "string", value: "PORT", help: "A fixed port for the OAuth redirect" },
    profile: { type: "string", multiple: true, value: "NAME", help: "Only for this profile; may be given again" },
    project: PROJECT_OPTION,
    scope: { type: "string", short: "s", value: "user|project", help: "project is the same as --project" },
    ...NO_PIN,
    "no-try": { type: "boolean", help: "Add it without starting it" },
  },
  unknownOptionHint: "If it is the server's own, put -- before the server's command.",
  arity: [1, Number.POSITIVE_INFINITY],
  run: (input) => add(withScope(input)),
};

async function add(input: CommandInput): Promise<number> {
  const { options, selection, origin, json } = input;
  const file = EntryFile.chosen(input);
  const user = EntryFile.ofUser(selection.config, origin);
  const drafts = await readRequest(input, file.isProject ? dirname(file.path) : undefined);
  const profiles = (options.profile as string[] | undefined)?.flatMap((list) => list.split(",")).filter(Boolean);
  for (const { entry, warnings } of drafts) {
    if (profiles) entry.profiles = [...new Set(profiles)];
    if ("command" in entry.upstream && startsGateway([entry.upstream.command, ...(entry.upstream.args ?? [])]))
      throw new UsageError("that command is mcp-facade itself, which belongs in a host's settings");
    for (const warning of warnings) origin.warn(warning);
  }
  checkDrafts(drafts, file, user.profiles);

  const { defaults } = user.layout;
  const tunings = new Map<string, Tuning>();
  const tuned = (draft: NamedDraft): NamedDraft => ({
    ...draft,
    entry: { ...draft.entry, ...tunings.get(draft.name)?.settings },
  });
  const serverFor = ({ name, entry }: NamedDraft): ServerConfig => {
    const upstream = file.isProject && "command" in entry.upstream ? { cwd: ".", ...entry.upstream } : entry.upstream;
    return serverOf(name, { ...entry, ...tunings.get(name)?.settings, upstream }, defaults, file.path);
  };
  const isTried = !options["no-try"];
  for (const draft of drafts) {
    if (isTried) await fillPlaceholders(draft);
    const entry = { ...draft.entry, upstream: serverFor(draft).upstream };
    const place = {
      file: file.path,
      defaults: { ...defaults, ...file.layout.defaults },
      pins: isTried && !options["no-pin"],
    };
    tunings.set(draft.name, await tuneEntry(draft.name, entry, place, origin));
  }
  let trials = new Map<string, Trial>();
  if (isTried) {
    trials = await fetchCatalogs(drafts.map(serverFor), origin);
    const again = drafts.filter(({ name }) => "failure" in (trials.get(name) ?? {}) && dropTuning(name, tunings));
    if (again.length > 0) trials = new Map([...trials, ...(await fetchCatalogs(again.map(serverFor), origin))]);
    const failures = [...trials].flatMap(([name, trial]) =>
      "failure" in trial && !trial.needsLogin ? `${name}: ${trial.failure}` : [],
    );
    if (failures.length > 0)
      throw new ConfigError(`${failures.join("\n")}\nNothing was added. To add it all the same, use --no-try.`);
  }

  const secrets = await withEditLock(origin, () => {
    const now = EntryFile.chosen(input);
    checkDrafts(drafts, now, user.profiles);
    return saveDrafts(drafts.map(tuned), now, input);
  });
  const servers: Addition[] = [];
  for (const [at, draft] of drafts.entries()) {
    const { name, entry } = draft;
    if (!json) printAdded(name, entry.profiles, secrets[at] ?? [], file.path);
    const notes = tunings.get(name)?.notes ?? [];
    if (!json) for (const text of notes) print(text);
    let trial = trials.get(name);
    if (trial && "failure" in trial && !json) trial = (await offerLogin(serverFor(draft), input)) ?? trial;
    const tools = trial && "tools" in trial ? trial.tools.length : undefined;
    servers.push({
      name,
      tools,
      ...(notes.length > 0 && { notes }),
      secrets: secrets[at] ?? [],
      needsLogin: Boolean(trial && "failure" in trial && trial.needsLogin),
    });
  }
  if (json) printJson({ file: file.path, servers });
  noteObstacles(drafts, file, user, input);
  return 0;
}

/** `--scope` is how `claude mcp add` says `--project`. */
function withScope(input: CommandInput): CommandInput {
  const { scope = "user" } = input.options;
  if (scope !== "user" && scope !== "project")
    throw new UsageError("--scope takes user, for all your projects, or project, for this project's .mcp-facade.json");
  return {
    ...input,
    options: { ...input.options, project: input.options.project || scope === "project" },
    selection: { config: input.selection.config },
  };
}

function printAdded(name: string, profiles: string[] | undefined, secrets: string[], file: string): void {
  print(
    styled("green", `Added ${name}`),
    ` to ${file}, for ${profiles ? `profile ${profiles.join(", ")}` : "every host"}.`,
  );
  if (secrets.length > 0) print(`Its secrets, which "mcp-facade secret set" changes: ${secrets.join(", ")}`);
}

/** The entry is saved by now, so a login that is declined or fails can be made later. */
async function offerLogin(server: ServerConfig, { origin }: CommandInput): Promise<Trial | undefined> {
  if (await askYesNo(`${server.name} needs a login. Log in now?`)) {
    try {
      await (await import("../login.ts")).login(server, origin);
      const trial = (await fetchCatalogs([server], origin)).get(server.name);
      if (trial && "failure" in trial) origin.warn(`${server.name}: ${trial.failure}`);
      return trial;
    } catch (error) {
      origin.warn(`the login failed: ${messageOf(error)}`);
    }
  }
  print(`It needs a login: mcp-facade login ${server.name}`);
  return undefined;
}

function noteObstacles(
  drafts: NamedDraft[],
  file: EntryFile,
  user: EntryFile,
  { selection, origin }: CommandInput,
): void {
  const { withheld, servers, project } = selectConfig(selection, origin);
  for (const { host, selection: own } of findGateways(origin).gateways.filter((each) => runsOn(each, user.path)))
    if (own.only !== undefined)
      note(`${host.title} starts the gateway with --only, and so gets no new server. See "mcp-facade doctor".`);
  for (const { name } of drafts) {
    const reason = withheld.find((each) => each.name === name)?.reason;
    if (reason) note(`${name} ${reason}`);
    else if (file.isProject && user.named(name).length > 0) note(`In this project it hides your own "${name}".`);
    else if (!file.isProject && project && servers.some((each) => each.name === name && each.file === project))
      note(`This project has its own "${name}", which hides it here.`);
  }
}
