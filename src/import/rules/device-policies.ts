import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join, win32 } from "node:path";
import { ConfigError } from "../../config/error.ts";
import { type JsonNode, parseJsonc } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";

// An administrator's settings that are not in a host's files: macOS's managed preferences, and Windows's registry.
// One that is there but cannot be read is a ConfigError, so that no server is moved past it.

const PREFERENCES = "/Library/Managed Preferences";
/** Where WSL has Windows's system drive. */
export const WSL_DRIVE = "/mnt/c";
const LIMIT_MS = 20_000;

/** What MDM has set in these preference domains, for this user and for the machine. */
export function managedPreferences(domains: string[], origin: Origin): JsonNode[] {
  if (process.platform !== "darwin") return [];
  return [join(PREFERENCES, userInfo().username), PREFERENCES]
    .flatMap((folder) => domains.map((domain) => join(folder, `${domain}.plist`)))
    .filter(existsSync)
    .map((file) => {
      const json = outputOf("/usr/bin/plutil", ["-convert", "json", "-o", "-", "--", file], origin);
      if (json === undefined) throw new ConfigError(`${file}: this policy cannot be read`);
      return parseJsonc(json, file);
    });
}

/** The text values of these keys below `SOFTWARE\Policies`, for the machine and for this user, as an object for each. */
export function registryPolicies(keys: string[], origin: Origin, fromWsl = false): JsonNode[] {
  const reg = fromWsl
    ? join(WSL_DRIVE, "Windows/System32/reg.exe")
    : win32.join(origin.env.SystemRoot ?? "C:\\Windows", "System32", "reg.exe");
  if (fromWsl ? !existsSync(reg) : process.platform !== "win32") return [];
  const listings = new Map<string, string | undefined>();
  /** `reg` fails alike for a key that is missing and for one that it may not read, so the parent's listing decides. */
  const listingOf = (key: string): string | undefined => {
    if (listings.has(key)) return listings.get(key);
    const listing = outputOf(reg, ["query", key], origin);
    const parent = key.slice(0, Math.max(0, key.lastIndexOf("\\")));
    const isListed = (): boolean => (listingOf(parent) ?? "").toUpperCase().split(/\r?\n/).includes(key.toUpperCase());
    if (listing === undefined && (!parent || isListed())) throw new ConfigError(`${key}: its policies cannot be read`);
    listings.set(key, listing);
    return listing;
  };
  // If WSL cannot start Windows's programs, then neither can a host in it.
  if (fromWsl && outputOf(reg, ["query", "HKEY_LOCAL_MACHINE"], origin) === undefined) return [];
  return ["HKEY_LOCAL_MACHINE", "HKEY_CURRENT_USER"]
    .flatMap((hive) => keys.map((key) => `${hive}\\SOFTWARE\\Policies\\${key}`))
    .flatMap((key) => {
      const listing = listingOf(key);
      return listing === undefined ? [] : parseJsonc(JSON.stringify(valuesIn(listing)), key);
    });
}

/** A value may have several lines, and ends where the next value or the list of subkeys starts. */
function valuesIn(listing: string): Record<string, string> {
  const [, ...parts] = listing.split(/^ {4}(\S+) {4}(REG_[A-Z_]+)(?: {4}|\r?$)/m);
  const values: Record<string, string> = {};
  for (let at = 0; at < parts.length; at += 3) {
    const [name = "", type, rest = ""] = parts.slice(at, at + 3);
    const text = rest.replace(/^HKEY_[\s\S]*/m, "").trim();
    values[name] = type === "REG_MULTI_SZ" ? text.replaceAll("\\0", "\n") : text;
  }
  return values;
}

function outputOf(program: string, args: string[], { env, userHome }: Origin): string | undefined {
  const options = { env, cwd: userHome, encoding: "utf8", timeout: LIMIT_MS, windowsHide: true } as const;
  const { status, stdout } = spawnSync(program, args, options);
  return status === 0 ? stdout : undefined;
}
