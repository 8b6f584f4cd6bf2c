import { parseArgs } from "node:util";
import { loadConfig } from "../config/load.ts";
import { namesIn } from "../config/names.ts";
import type { Origin } from "../config/origin.ts";
import { readSecrets } from "../config/secrets.ts";
import { type Selection, selectConfig } from "../config/select.ts";
import type { Command, Option } from "./command.ts";
import { filesInUse, secretUsesIn } from "./manage/secret-uses.ts";
import { write } from "./terminal/output.ts";

/** What the command line can hold. */
export interface Grammar {
  commands: Record<string, { summary: string; load(): Promise<{ command: Command }> }>;
  topLevel: Record<string, Option>;
  optionsOf(command: Command): Record<string, Option>;
}

type Candidate = [word: string, description?: string];
type Candidates = Candidate[] | "files";

const FILES_STATUS = 3;
/** A server names its own tools, and not every shell quotes what it inserts. */
const PLAIN_WORD = /^[\p{L}\p{N}_@%+=:,./ -]+$/u;

/** Prints what the last of `words` could become, for the scripts of `completion`. Resolves to the exit status. */
export async function complete(words: string[], grammar: Grammar, origin: Origin): Promise<number> {
  const typed = words.at(-1) ?? "";
  const quiet = { ...origin, warn() {} };
  // A mistake in the config is for the command itself to report.
  const found = await candidatesFor(words.slice(0, -1), typed, grammar, quiet).catch((): Candidates => []);
  if (found === "files") return FILES_STATUS;
  const fitting = found.filter(([word]) => word.startsWith(typed) && PLAIN_WORD.test(word));
  write([...new Set(fitting.map((candidate) => `${candidate.join("\t")}\n`))].join(""));
  return 0;
}

async function candidatesFor(before: string[], typed: string, grammar: Grammar, origin: Origin): Promise<Candidates> {
  const [name] = parseArgs({ args: before, options: grammar.topLevel, strict: false }).positionals;
  const command = name === undefined ? undefined : (await grammar.commands[name]?.load())?.command;
  if (name !== undefined && !command) return [];
  if (before.includes("--")) return "files";
  const options = command ? grammar.optionsOf(command) : grammar.topLevel;
  const { values, positionals, tokens } = parseArgs({ args: before, options, strict: false, tokens: true });
  const selection: Selection = Object.fromEntries(
    Object.entries(values).filter(([, value]) => typeof value === "string"),
  );

  const last = tokens.at(-1);
  const isOpen = last?.kind === "option" && options[last.name]?.type === "string" && last.value === undefined;
  const option = isOpen ? last.name : /^--([\w-]+)=/.exec(typed)?.[1];
  if (option !== undefined) {
    if (options[option]?.value === "FILE") return "files";
    const start = (isOpen ? /^.*,/ : /^.*[,=]/).exec(typed)?.[0] ?? "";
    return (await valuesOf(option, options[option], selection, origin)).map((value) => [start + value]);
  }
  if (typed.startsWith("-")) return Object.entries(options).map(([each, { help }]) => [`--${each}`, help]);
  if (!command) return Object.entries(grammar.commands).map(([each, { summary }]) => [each, summary]);
  const args = positionals.slice(1);
  if (args.length >= command.arity[1]) return [];
  const words = await argumentsOf(command, name === "secret", args, selection, origin);
  return words.filter((word) => !args.includes(word)).map((word) => [word]);
}

async function valuesOf(
  name: string,
  option: Option | undefined,
  { config }: Selection,
  origin: Origin,
): Promise<string[]> {
  if (name === "server" || name === "only") return serversOf({ config }, origin);
  if (name === "profile") return [...(loadConfig(config, origin).profiles?.keys() ?? [])];
  if (name === "host" || name === "assume-on") return (await import("../import/hosts.ts")).HOSTS.map(({ id }) => id);
  return choicesIn(option?.value ?? "");
}

/** A command's synopsis says what it takes. */
async function argumentsOf(
  { synopsis }: Command,
  isSecret: boolean,
  args: string[],
  selection: Selection,
  origin: Origin,
): Promise<string[]> {
  if (isSecret && args.length === 1 && args[0] !== "list") {
    const uses = args[0] === "set" ? filesInUse(selection.config, origin).flatMap(secretUsesIn) : [];
    return [...readSecrets(origin).keys(), ...uses.map(({ secret }) => secret)];
  }
  const placeholders = synopsis.split(" ");
  const placeholder = placeholders[args.length] ?? placeholders.findLast((each) => each.includes("...")) ?? "";
  if (/SERVER|ENTRY/.test(placeholder)) return serversOf({ config: selection.config }, origin);
  return placeholder.includes("TOOL") ? cachedTools(selection, origin) : choicesIn(placeholder);
}

function choicesIn(placeholder: string): string[] {
  return /^[a-z]+(\|[a-z]+)+$/.test(placeholder) ? placeholder.split("|") : [];
}

function serversOf(selection: Selection, origin: Origin): string[] {
  return namesIn(selectConfig(selection, origin));
}

async function cachedTools(selection: Selection, origin: Origin): Promise<string[]> {
  const { withGateway } = await import("./with-gateway.ts");
  return withGateway(
    selectConfig(selection, origin),
    origin,
    async ({ servers }) => servers.flatMap((server) => server.tools?.permitted.map(({ name }) => name) ?? []),
    { single: selection.server !== undefined },
  );
}
