import { ConfigError } from "../../config/error.ts";
import { loadConfig } from "../../config/load.ts";
import { profileProblem } from "../../config/profiles.ts";
import { TokenStore } from "../../serve/http/auth/tokens.ts";
import { counted } from "../../text/count.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { note, print, printJson, printTable } from "../terminal/output.ts";

export const command: Command = {
  synopsis: "create NAME | list | revoke NAME|ID",
  about:
    'Manages the bearer tokens of "mcp-facade serve". NAME is the user, who may have several tokens.\n' +
    "A new token is printed once, and only its hash is stored. Running servers follow at once.",
  options: { profile: { type: "string", value: "NAME", help: "Bind the new token to this profile" } },
  arity: [1, 2],
  async run(input) {
    const [action, name] = input.args;
    const store = new TokenStore(input.origin.home);
    if (action === "create" && name !== undefined) create(store, name, input);
    else if (action === "revoke" && name !== undefined) revoke(store, name, input);
    else if (action === "list" && name === undefined) list(store, input);
    else throw new UsageError(`usage: mcp-facade token ${command.synopsis}`);
    return 0;
  },
};

function create(store: TokenStore, user: string, { selection: { config, profile }, origin, json }: CommandInput): void {
  if (!/^[^\s\p{C}]{1,256}$/u.test(user))
    throw new UsageError("a user's name needs 1 to 256 characters, and no spaces or control characters");
  const problem = profile !== undefined && profileProblem(loadConfig(config, origin), profile);
  if (problem) throw new ConfigError(problem);
  const token = store.create(user, profile);
  if (json) printJson({ user, profile, token });
  else print(token);
  if (process.stdout.isTTY) note("Copy it now: it cannot be shown again.");
}

function list(store: TokenStore, { json }: CommandInput): void {
  const tokens = store.list(note);
  const rows = tokens.map(({ id, user, profile = "", createdAt }) => [id, user, profile, createdAt.slice(0, 10)]);
  if (json) printJson(tokens);
  else if (rows.length > 0) printTable(["ID", "USER", "PROFILE", "CREATED"], rows);
  else print('There are no tokens. Make one with "mcp-facade token create NAME".');
}

function revoke(store: TokenStore, name: string, { selection, json }: CommandInput): void {
  if (selection.profile !== undefined) throw new UsageError("to revoke only one of a user's tokens, give its ID");
  const revoked = store.list(note).filter(({ id, user }) => name === user || name === id);
  if (revoked.length === 0) throw new ConfigError(`no token has the user or ID ${JSON.stringify(name)}`);
  for (const { id } of revoked) store.revoke(id);
  if (json) printJson({ revoked });
  else print(`Revoked ${counted(revoked.length, "token")}.`);
}
