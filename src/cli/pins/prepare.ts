import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { caseless } from "../../config/caseless.ts";
import { mask } from "../../config/mask.ts";
import type { Origin } from "../../config/origin.ts";
import { foldersUpTo } from "../../config/project/root.ts";
import type { ServerConfig, StdioConfig } from "../../config/types.ts";
import { dataInPackage } from "../../import/known.ts";
import { counted } from "../../text/count.ts";
import { messageOf } from "../../text/message.ts";
import { resolveUpstream } from "../../upstreams/exec.ts";
import { NotPinnableError } from "../../upstreams/pins/command.ts";
import { install } from "../../upstreams/pins/install.ts";
import { findInstalled } from "../../upstreams/pins/installed.ts";
import { currentVersion } from "../../upstreams/pins/npm.ts";
import { type Package, packageOf } from "../../upstreams/pins/package.ts";
import { rememberConfig } from "../../upstreams/pins/store.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { note, showProgress } from "../terminal/output.ts";

/** Installs `wanted`, or else the version that the server's command would fetch today. It edits no config. */
export async function preparePin(server: ServerConfig, origin: Origin, wanted?: string): Promise<string> {
  const { upstream, secrets } = await resolveUpstream(server, origin);
  const from = packageOf(upstream, origin);
  const objection =
    !server.pin && (dataInPackage(upstream, from.env) ?? localCopy(from, (upstream as StdioConfig).cwd ?? origin.cwd));
  if (objection) throw new NotPinnableError(objection);
  // An interrupt ends npm with this process, and the next sweep removes what it leaves.
  const cancellation = new Cancellation();
  try {
    showProgress(`Looking up ${from.name}`);
    const version = wanted ?? (await currentVersion(from, cancellation));
    rememberConfig(origin, server.file);
    if (findInstalled(from, version)) return version;
    note(`Installing ${from.name}@${version}`);
    let count = 0;
    await install(from, version, cancellation, () => showProgress(`${counted(++count, "file")} fetched`));
    return version;
  } catch (error) {
    throw new Error(mask(messageOf(error), secrets));
  } finally {
    showProgress("");
  }
}

/**
 * Why not to pin, if the package is installed locally. With no version npx prefers that copy, and the registry's
 * package of the same name may be someone else's.
 */
function localCopy({ runner, name, range, bin, env }: Package, cwd: string): string | undefined {
  if (range || runner === "pnpm dlx") return undefined;
  const inProject = foldersUpTo(cwd).flatMap((folder) =>
    [name, join(".bin", name)].map((path) => join(folder, "node_modules", path)),
  );
  const onPath = bin === undefined ? (caseless(env).PATH ?? "").split(delimiter).filter(Boolean) : [];
  const found = [...inProject, ...onPath.map((folder) => join(folder, name))].find((path) => existsSync(path));
  return found && `${runner} may be running the copy in ${found}`;
}
