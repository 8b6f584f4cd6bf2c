import { ConfigError } from "../../config/error.ts";
import { type JsonNode, member } from "../../config/jsonc.ts";
import { isDisabled, loadConfig } from "../../config/load.ts";
import { withEditLock } from "../../config/lock.ts";
import { profileProblem } from "../../config/profiles.ts";
import { selectConfig } from "../../config/select.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { note, print, printJson } from "../terminal/output.ts";
import { EntryFile, PROJECT_OPTION } from "./entry-file.ts";

/** `enable` or `disable`. */
export function switchCommand(isOn: boolean, about: string): Command {
  return {
    synopsis: "SERVER...",
    about,
    options: {
      project: { ...PROJECT_OPTION, help: "Only in this project, by its .mcp-facade.json" },
      profile: { type: "string", value: "NAME", help: "Only in this profile" },
    },
    arity: [1, Number.POSITIVE_INFINITY],
    run: (input) => run(isOn, input),
  };
}

async function run(isOn: boolean, input: CommandInput): Promise<number> {
  const { args, options, selection, origin, json } = input;
  const { profile } = selection;
  if (profile !== undefined && options.project) throw new UsageError("give only one of --profile and --project");
  const problem = profile !== undefined && profileProblem(loadConfig(selection.config, origin), profile);
  if (problem) throw new ConfigError(problem);

  const outcome = await withEditLock(origin, () => {
    const file = EntryFile.chosen(input);
    const servers = args.map((name) => {
      const isUsers = file.isProject && file.named(name).length === 0;
      if (isUsers) file.set([EntryFile.ofUser(selection.config, origin).entry(name, origin).key], {});
      const entry = file.entry(name, origin);
      if (profile === undefined) setEnabled(file, entry, isOn);
      else setInProfile(file, entry, profile, isOn);
      return entry.key;
    });
    return { file: file.path, servers, enabled: isOn, changed: file.save() };
  });
  const where = profile === undefined ? outcome.file : `profile "${profile}"`;
  const [names, state] = [outcome.servers.join(", "), isOn ? "enabled" : "disabled"];
  if (json) printJson(outcome);
  else print(`${names}: ${outcome.changed ? "" : "already "}${state} in ${where}.`);
  if (isOn) noteObstacles(outcome.servers, input);
  else noteNamesakes(outcome.servers, input);
  return 0;
}

function setEnabled(file: EntryFile, entry: JsonNode, isOn: boolean): void {
  const path = file.pathOf(entry);
  const { defaults } = file.layout;
  const rival = file.named(entry.key).find((other) => other !== entry && !isDisabled(other, defaults));
  if (isOn && rival) throw new ConfigError(`"${rival.key}" has the same name and is enabled; disable that one first`);
  if (isDisabled(entry, defaults) === isOn) {
    if (isOn && !member(entry, "upstream")) file.set([...path, "enabled"], undefined);
    file.set([...path, "disabled"], isOn ? (defaults.disabled ? false : undefined) : true);
  }
  if (file.isProject && file.named(entry.key).some(({ children }) => children.length === 0)) file.set(path, undefined);
}

function setInProfile(file: EntryFile, entry: JsonNode, profile: string, isOn: boolean): void {
  const path = [...file.pathOf(entry), "profiles"];
  const listed = member(entry, "profiles")?.children.map(({ text }) => text);
  if ((listed?.includes(profile) ?? true) === isOn) return;
  const others = file.profiles.filter((each) => each !== profile);
  if (!listed) file.set(path, others);
  else if (isOn) file.set([...path, -1], profile);
  else
    for (const [at, each] of [...listed.entries()].reverse()) if (each === profile) file.set([...path, at], undefined);
}

/** Disabling the user's server leaves a project's server of that name running. */
function noteNamesakes(names: string[], { selection, origin }: CommandInput): void {
  const { servers, project } = selectConfig(selection, origin);
  for (const { name, file } of servers) {
    if (project && file === project && names.some((each) => each.toLowerCase() === name.toLowerCase()))
      note(`This project's own "${name}" is still served. To disable it: mcp-facade disable ${name} --project`);
  }
}

/** Says why a server that is now enabled in one place is still not served here. */
function noteObstacles(names: string[], { selection, origin }: CommandInput): void {
  const { file, disabled, withheld, broken } = selectConfig(selection, origin);
  for (const name of disabled) if (names.includes(name)) note(`${name} is still disabled in ${file}.`);
  for (const { name, reason } of withheld) if (names.includes(name)) note(`${name} ${reason}`);
  for (const { name, problem } of broken) if (names.includes(name)) note(`${name} has a mistake: ${problem}`);
}
