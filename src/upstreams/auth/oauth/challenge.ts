import { readFileSync } from "node:fs";
import { maskAtOnce } from "../../../config/mask.ts";
import { replaceFile } from "../../../disk/replace.ts";
import { serverFile } from "../../../home/files.ts";
import type { Account } from "../../../home/tokens.ts";
import { digestOf } from "../../../text/digest.ts";

/** What a server says about the token that it wants. */
export interface Challenge {
  resourceMetadata: string | undefined;
  scope: string | undefined;
}

/** Reads a WWW-Authenticate header, in which other schemes may come before Bearer. */
export function readChallenge(header: string): Challenge {
  const bearer = /\bbearer\b.*/i.exec(header)?.[0] ?? "";
  const pairs = [...bearer.matchAll(/([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]+))/g)];
  const field = (name: string): string | undefined => {
    const [, , quoted, bare] = pairs.find((pair) => pair[1]?.toLowerCase() === name) ?? [];
    return quoted?.replace(/\\(.)/g, "$1") || bare;
  };
  return { resourceMetadata: field("resource_metadata"), scope: field("scope") };
}

/** Some servers refuse only calls. `login` must not run a tool to hear that, so the gateway leaves it the challenge. */
export function storeChallenge(account: Account, header: string): void {
  const challenge = readChallenge(header);
  const words = `${challenge.resourceMetadata ?? ""} ${challenge.scope ?? ""}`;
  if (words === " " || maskAtOnce(words, account.secrets) !== words) return;
  try {
    replaceFile(challengeFile(account), JSON.stringify(challenge), { mode: 0o600, durable: false });
  } catch {
    // Most servers tell `login` the same.
  }
}

export function storedChallenge(account: Account): Partial<Challenge> {
  try {
    return { ...JSON.parse(readFileSync(challengeFile(account), "utf8")) };
  } catch {
    return {};
  }
}

function challengeFile({ origin, name, config }: Account): string {
  return serverFile(origin, "challenges", name.toLowerCase(), `${digestOf(config.url)}.json`);
}
