import { ConfigError } from "../../config/error.ts";
import { withEditLock } from "../../config/lock.ts";
import { readSecrets, secretsFile, UNMASKED, usableSecrets, writeSecrets } from "../../config/secrets.ts";
import { nearest } from "../../text/nearest.ts";
import { type Command, type CommandInput, USER_OPTION, UsageError } from "../command.ts";
import { forgetAdded } from "../manage/added.ts";
import { filesInUse, type SecretUse, secretUsesIn } from "../manage/secret-uses.ts";
import { askHidden, readInput } from "../terminal/input.ts";
import { note, print, printJson, printTable, styled } from "../terminal/output.ts";

const NAME = /^([A-Za-z_][\w().-]*|[\w.-]+)$/;

export const command: Command = {
  synopsis: "set|list|remove [NAME]",
  about:
    "Keeps the values of ${secret:NAME}. set reads the value from a hidden prompt or from stdin. Running servers get\n" +
    "it once their calls have finished. list shows no values, and exits 1 if the config or this project lacks a secret.",
  options: { user: USER_OPTION },
  arity: [1, Number.POSITIVE_INFINITY],
  async run(input) {
    const [action, name, ...rest] = input.args;
    if (action === "list" && name === undefined) return list(input);
    if ((action !== "set" && action !== "remove") || name === undefined)
      throw new UsageError("usage: mcp-facade secret set NAME, secret list, or secret remove NAME");
    // Neither message quotes the argument, which may be the value.
    if (rest.length > 0 || (action === "set" && name.includes("=")))
      throw new UsageError("give only the name: a value comes from a prompt or stdin, so that no history holds it");
    if (action === "remove") return remove(name, input);
    if (!NAME.test(name)) throw new UsageError('a secret\'s name takes letters, digits, "_", "." and "-"');
    return set(name, input);
  },
};

async function set(name: string, input: CommandInput): Promise<number> {
  const { origin, json } = input;
  const value = process.stdin.isTTY
    ? await askHidden(`Value of ${name} (hidden):`)
    : (await readInput()).replace(/[\r\n]+$/, "");
  if (!value?.trim()) throw new Error("the value is empty, so nothing was changed");
  if (value.includes("\0")) throw new Error("the value holds a NUL character, which no server could be given");
  const replaced = await withEditLock(origin, () => {
    const secrets = readSecrets(origin);
    const had = secrets.has(name);
    writeSecrets(secrets.set(name, value), origin);
    return had;
  });
  const uses = usesOf(input);
  const usedBy = serversUsing(name, uses);
  if (json) printJson({ name, replaced, usedBy });
  else {
    const effect = usedBy.length > 0 ? ` From the next call on, it is used by ${usedBy.join(", ")}.` : "";
    print(styled("green", `${replaced ? "Changed" : "Stored"} ${name}.`), effect);
    const wanted = uses.map(({ secret }) => secret);
    if (usedBy.length === 0) note(`No entry here has \${secret:${name}}.${hint(name, wanted)}`);
  }
  return 0;
}

function list(input: CommandInput): number {
  const own = readSecrets(input.origin);
  const stored = usableSecrets(input.origin);
  const uses = usesOf(input);
  const secrets = [...new Set([...stored.keys(), ...uses.map(({ secret }) => secret)])].sort().map((name) => {
    const isNeeded = uses.some((use) => use.secret === name && use.isNeeded);
    const state = own.has(name) ? "set" : stored.has(name) ? "shared" : isNeeded ? "missing" : "optional";
    return { name, state, usedBy: serversUsing(name, uses) };
  });
  const missing = secrets.filter(({ state }) => state === "missing");
  if (input.json) printJson({ file: secretsFile(input.origin), secrets });
  else if (secrets.length === 0) print("No secret is stored, and none is needed.");
  else {
    printTable(
      ["SECRET", "STATE", "USED BY"],
      secrets.map(({ name, state, usedBy }) => [
        name,
        state === "missing" ? styled("red", state) : state,
        usedBy.join(", "),
      ]),
    );
    if (missing.length > 0) print("\nTo store what is missing:");
    const whose = input.origin.user === undefined ? "" : " --user USER";
    for (const { name } of missing) print(`  mcp-facade secret set ${name}${whose}`);
  }
  return missing.length > 0 ? 1 : 0;
}

async function remove(name: string, input: CommandInput): Promise<number> {
  const { origin, json } = input;
  await withEditLock(origin, () => {
    const secrets = readSecrets(origin);
    if (!secrets.delete(name)) throw new Error(`There is no secret ${name}.${hint(name, [...secrets.keys()])}`);
    if (origin.user === undefined) forgetAdded([name], origin);
    writeSecrets(secrets, origin);
  });
  const needing = usesOf(input).filter(({ isNeeded }) => isNeeded && !usableSecrets(origin).has(name));
  const neededBy = serversUsing(name, needing);
  if (json) printJson({ name, removed: true, neededBy });
  else
    print(
      `Removed ${name}.`,
      neededBy.length > 0 ? ` Until it is set again, these cannot start: ${neededBy.join(", ")}` : "",
    );
  return 0;
}

/** A mistake in a config must not keep a secret from being changed. */
function usesOf({ selection, origin }: CommandInput): SecretUse[] {
  return filesInUse(selection.config, origin).flatMap((file) => {
    try {
      return secretUsesIn(file);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      origin.warn(`${error.message} (so the secrets that it needs are not known)`);
      return [];
    }
  });
}

function serversUsing(name: string, uses: SecretUse[]): string[] {
  return [...new Set(uses.filter(({ secret }) => secret === name).map(({ server }) => server))];
}

function hint(name: string, known: string[]): string {
  const meant = known.find((each) => each === name + UNMASKED) ?? nearest(name, known, 1)[0];
  return meant ? ` Did you mean ${meant}?` : "";
}
