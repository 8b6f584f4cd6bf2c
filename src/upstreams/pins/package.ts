import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { childEnvironment } from "../../config/environment.ts";
import type { Origin } from "../../config/origin.ts";
import { foldersUpTo } from "../../config/project/root.ts";
import type { StdioConfig, UpstreamConfig } from "../../config/types.ts";
import { digestOf } from "../../text/digest.ts";
import { type PackageCommand, packageCommandOf } from "./command.ts";

/** The package that an entry runs, with all that npm needs to fetch it as the entry's command would. */
export interface Package extends PackageCommand {
  origin: Origin;
  /** For npm. */
  env: Record<string, string>;
  /** The `.npmrc` of the project that the entry's `cwd` is in, or "". */
  npmrc: string;
  /** Tells apart the packages of one name that entries take from registries of their own. */
  source: string;
}

const NPM_VARIABLE = /^(npm_config_|npm_token$|node_auth_token$)/i;
const REGISTRY_SETTING = /registry|userconfig|globalconfig/i;

/** `upstream` is expanded. Throws a NotPinnableError. */
export function packageOf(upstream: UpstreamConfig, origin: Origin): Package {
  const command = packageCommandOf(upstream);
  const { cwd, env: own = {} } = upstream as StdioConfig;
  const settings = Object.entries(origin.env).filter(([name]) => NPM_VARIABLE.test(name));
  const env = { ...Object.fromEntries(settings), ...childEnvironment(upstream as StdioConfig, origin).env };
  // The window's folder has no say, or a cloned repository could choose what the user's own entries run.
  const npmrc = cwd === undefined ? "" : projectNpmrc(cwd, origin);
  const registries = [
    ...Object.entries(own).filter(([name]) => NPM_VARIABLE.test(name) && REGISTRY_SETTING.test(name)),
    ...npmrc.split(/\r?\n/).filter((line) => REGISTRY_SETTING.test(line.split("=")[0] ?? "")),
  ];
  const source = digestOf([command.name, command.registry, registries]).slice(0, 12);
  return { ...command, origin, env: env as Package["env"], npmrc, source };
}

function projectNpmrc(cwd: string, { userHome }: Origin): string {
  const isRoot = (folder: string): boolean =>
    ["package.json", "node_modules"].some((name) => existsSync(join(folder, name)));
  const root = foldersUpTo(cwd).find(isRoot) ?? cwd;
  const file = join(root, ".npmrc");
  return root !== userHome && existsSync(file) ? readFileSync(file, "utf8") : "";
}
