import { parseArgs } from "node:util";
import type { Origin } from "../config/origin.ts";
import type { Selection } from "../config/select.ts";
import { userOrigin } from "../serve/http/user-origin.ts";
import { warn } from "../serve/warn.ts";
import { messageOf } from "../text/message.ts";
import { nearest } from "../text/nearest.ts";
import { printable } from "../text/terminal.ts";
import { IDENTITY } from "../wire/protocol.ts";
import { type Command, type Option, UsageError } from "./command.ts";

/** Each is loaded only when it is run. */
const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {
  import: {
    summary: "Move the servers of your hosts behind the gateway, or back",
    load: () => import("./commands/import.ts"),
  },
  add: { summary: "Add a server", load: () => import("./commands/add.ts") },
  remove: { summary: "Remove a server, with its secrets and login", load: () => import("./commands/remove.ts") },
  enable: { summary: "Switch servers on", load: () => import("./commands/enable.ts") },
  disable: { summary: "Switch servers off", load: () => import("./commands/disable.ts") },
  list: { summary: "List the servers, without starting any", load: () => import("./commands/list.ts") },
  secret: { summary: "Set, list or remove secrets", load: () => import("./commands/secret.ts") },
  login: { summary: "Log in to a server with OAuth", load: () => import("./commands/login.ts") },
  logout: { summary: "Delete a server's OAuth tokens", load: () => import("./commands/logout.ts") },
  serve: { summary: "Serve a team over HTTP", load: () => import("./commands/serve.ts") },
  token: { summary: "Create, list or revoke the tokens for serve", load: () => import("./commands/token.ts") },
  tools: { summary: "List the tools that a host is given", load: () => import("./commands/tools.ts") },
  discover: { summary: "Search the tools of all servers", load: () => import("./commands/discover.ts") },
  describe: { summary: "Show a tool's whole definition", load: () => import("./commands/describe.ts") },
  call: { summary: "Run a tool", load: () => import("./commands/call.ts") },
  status: { summary: "Try each server, and show what is wrong", load: () => import("./commands/status.ts") },
  doctor: {
    summary: "Start the gateway as each host would, and repair it",
    load: () => import("./commands/doctor.ts"),
  },
  trust: { summary: "Allow the servers in this project's .mcp-facade.json", load: () => import("./commands/trust.ts") },
  logs: { summary: "Show a server's recent stderr", load: () => import("./commands/logs.ts") },
  ps: { summary: "Show the running windows and servers", load: () => import("./commands/ps.ts") },
  trace: { summary: "Follow the calls of all windows", load: () => import("./commands/trace.ts") },
  restart: { summary: "Restart a server in every window", load: () => import("./commands/restart.ts") },
  pin: { summary: "Install npx servers, so that they start directly", load: () => import("./commands/pin.ts") },
  unpin: { summary: "Let npx fetch a server at each start again", load: () => import("./commands/unpin.ts") },
  update: { summary: "Move pins to the newest versions", load: () => import("./commands/update.ts") },
  review: { summary: "Show and accept what has changed in servers' tools", load: () => import("./commands/review.ts") },
  refresh: { summary: "Fetch the catalogs again", load: () => import("./commands/refresh.ts") },
  stats: {
    summary: "Show calls and tokens saved, and suggest tools to list",
    load: () => import("./commands/stats.ts"),
  },
  completion: { summary: "Print a shell's completion script", load: () => import("./commands/completion.ts") },
};

const HELP: Option = { type: "boolean", short: "h", help: "Show this help" };
const CONFIG: Option = { type: "string", value: "FILE", help: "The config to use" };
const PROFILE: Option = { type: "string", value: "NAME", help: "Use the servers and rules of this profile" };
const COMMON: Record<string, Option> = {
  config: CONFIG,
  profile: PROFILE,
  json: { type: "boolean", help: "Print JSON" },
  help: HELP,
};
const TOP_LEVEL: Record<string, Option> = {
  config: CONFIG,
  profile: PROFILE,
  server: { type: "string", value: "NAME", help: "Serve one server alone, its tools without a prefix" },
  only: { type: "string", value: "A,B", help: "Serve these servers only" },
  help: HELP,
  version: { type: "boolean", short: "v", help: "Show the version" },
};

/** Does whatever a command line asks other than serving. Resolves to the exit status. */
export async function runCommandLine(args: string[], origin: Origin): Promise<number> {
  if (args[0] === "__complete") {
    const { complete } = await import("./complete.ts");
    return complete(args.slice(1), { commands: COMMANDS, topLevel: TOP_LEVEL, optionsOf }, origin);
  }
  const { tokens } = parseArgs({ args, options: TOP_LEVEL, strict: false, tokens: true });
  const word = tokens.find((token) => token.kind === "positional");
  const entry = word && Object.hasOwn(COMMANDS, word.value) ? COMMANDS[word.value] : undefined;
  try {
    if (word && entry)
      return await runCommand(word.value, (await entry.load()).command, args.toSpliced(word.index, 1), origin);
    if (word && word.value !== "help") {
      // An unknown option's value looks like a command, and the option is the mistake to name.
      parse(args.slice(0, word.index), TOP_LEVEL);
      const [meant] = nearest(word.value, Object.keys(COMMANDS), 1);
      throw new UsageError(`there is no command "${word.value}"${meant ? `; did you mean "${meant}"?` : ""}`);
    }
    const { values } = parse(args, TOP_LEVEL);
    if (!word && !values.help && !values.version)
      throw new UsageError("give each of the options once, and only one of --server and --only");
    console.log(values.version ? IDENTITY.version : overview());
    return 0;
  } catch (error) {
    const misused = error instanceof UsageError;
    if (args.includes("--json")) console.log(JSON.stringify({ error: printable(messageOf(error)) }));
    warn(messageOf(error) + (misused ? `\nSee mcp-facade ${entry ? `${word?.value} ` : ""}--help.` : ""));
    return misused ? 2 : 1;
  }
}

async function runCommand(name: string, command: Command, args: string[], origin: Origin): Promise<number> {
  const options = optionsOf(command);
  const { values, positionals } = parse(args, options, command.unknownOptionHint);
  const usage = `mcp-facade ${name} ${command.synopsis}`.trim();
  if (values.help) {
    console.log(`Usage: ${usage} [options]\n\n${command.about}\n\nOptions:\n${optionLines(options)}`);
    return 0;
  }
  const [min, max] = command.arity;
  if (positionals.length < min || positionals.length > max) throw new UsageError(`usage: ${usage}`);
  const { config, profile, server, only } = values as Selection;
  if (server !== undefined && only !== undefined) throw new UsageError("give only one of --server and --only");
  const selection = { config, profile, server, only };
  const { user } = values;
  if (user === "") throw new UsageError("--user needs a name");
  if (typeof user === "string") origin = userOrigin(origin, user);
  return command.run({ origin, args: positionals, options: values, json: values.json === true, selection });
}

function optionsOf({ options }: Command): Record<string, Option> {
  return { ...options, ...COMMON, ...options };
}

function parse(args: string[], options: Record<string, Option>, hint = ""): ReturnType<typeof parseArgs> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const [problem = "", advice] = messageOf(error).split(". To specify");
    throw new UsageError(advice && hint ? `${problem}. ${hint}` : problem, { cause: error });
  }
}

function overview(): string {
  return [
    "Usage: mcp-facade [options]           Serve MCP on stdin and stdout\n       mcp-facade COMMAND [options]",
    "One MCP server in front of all the servers in facade.servers.json.",
    `Commands:\n${columns(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]))}`,
    `Options:\n${optionLines(TOP_LEVEL)}`,
  ].join("\n\n");
}

function optionLines(options: Record<string, Option>): string {
  return columns(
    Object.entries(options).map(([name, { short, value, help }]) => [
      `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
      help,
    ]),
  );
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}   ${right}`).join("\n");
}
