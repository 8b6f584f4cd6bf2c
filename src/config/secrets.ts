import { existsSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../disk/replace.ts";
import { LocatedError, member, readJsonc } from "./jsonc.ts";
import { type Origin, ownFolder } from "./origin.ts";

const FORMAT = "1";

/** Ends the name of a secret such as "postgres", which would take the sense out of any text that it was masked in. */
export const UNMASKED = ".unmasked";

/** The values of `${secret:NAME}`, read afresh so that a running gateway sees a new secret. */
export function readSecrets(origin: Origin): Map<string, string> {
  const file = secretsFile(origin);
  if (!existsSync(file)) return new Map();
  const root = readJsonc(file);
  const format = member(root, "format");
  const secrets = member(root, "secrets");
  if (format?.type === "number" && format.text !== FORMAT) {
    throw new LocatedError(
      format,
      `format ${format.text} is unknown to this version of mcp-facade, which reads ${FORMAT}`,
    );
  }
  if (format?.type !== "number" || secrets?.type !== "object") {
    throw new LocatedError(root, `expected {"format": ${FORMAT}, "secrets": {"NAME": "value"}}`);
  }
  const values = new Map<string, string>();
  for (const node of secrets.children) {
    const name = JSON.stringify(node.key);
    if (node.type !== "string" && node.type !== "number")
      throw new LocatedError(node, `secret ${name} must be a string`);
    if (values.has(node.key)) throw new LocatedError(node, `secret ${name} is set twice`);
    values.set(node.key, node.text);
  }
  return values;
}

/** Replaces the store, durably: the import that calls this goes on to remove the only other copy. */
export function writeSecrets(secrets: Map<string, string>, origin: Origin): void {
  const text = JSON.stringify({ format: Number(FORMAT), secrets: Object.fromEntries(secrets) }, null, 2);
  replaceFile(secretsFile(origin), `${text}\n`, { mode: 0o600 });
}

export function secretsFile(origin: Origin): string {
  return join(ownFolder(origin), "secrets.json");
}

/** The secrets that an origin's servers can use. A user's own replace the shared ones. */
export function usableSecrets(origin: Origin): Map<string, string> {
  return new Map(ownersOf(origin).flatMap((owner) => [...readSecrets(owner)]));
}

export function secretsFiles(origin: Origin): string[] {
  return ownersOf(origin).map(secretsFile);
}

function ownersOf(origin: Origin): Origin[] {
  return origin.user === undefined ? [origin] : [{ ...origin, user: undefined }, origin];
}
