import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { secretsInMap } from "../../config/credentials.ts";
import { mask } from "../../config/mask.ts";
import { EXACT_VERSION } from "../../config/schema.ts";
import { remove, removeFolder } from "../../disk/busy.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import { startProcess } from "../stdio/process.ts";
import type { Package } from "./package.ts";
import { newFolder } from "./store.ts";

const SHOWN_LINES = 4;
const NOISE = /^npm (error|ERR!) *($|code |errno |syscall |A complete log|.*_logs)/;

/** The version that the entry's command would fetch today. */
export async function currentVersion(from: Package, cancellation: Cancellation): Promise<string> {
  if (EXACT_VERSION.test(from.range)) return from.range;
  const folder = newFolder(from.origin, "query");
  try {
    // Unlike `npm view`, this picks one version of a range as an install does, and obeys settings such as `before`.
    const args = ["pack", "--dry-run", "--json", "--ignore-scripts", "--prefer-online", "--fetch-retries=0"];
    const output = await runNpm(
      from,
      folder,
      args,
      from.range ? `${from.name}@${from.range}` : from.name,
      cancellation,
    );
    const [{ version = "" } = {}] = Object.values<{ version?: string }>(JSON.parse(output));
    if (!EXACT_VERSION.test(version)) throw new Error(`npm named no version of ${from.name}`);
    return version;
  } finally {
    removeFolder(folder);
  }
}

/** Installs one version in an empty folder. `fetched` is called for each file that npm has got. */
export async function npmInstall(
  from: Package,
  version: string,
  folder: string,
  cancellation: Cancellation,
  fetched?: () => void,
): Promise<void> {
  // bunx and pnpm run only the install scripts that they trust, and npm must not run the others for them.
  const runsScripts = from.runner === "npx";
  const args = ["install", "--save", "--save-exact", "--package-lock", "--bin-links", "--no-dry-run", "--no-audit"];
  args.push("--no-fund", "--fetch-retries=1", "--fetch-retry-mintimeout=1000");
  if (!runsScripts) args.push("--ignore-scripts");
  await runNpm(from, folder, args, `${from.name}@${version}`, cancellation, fetched);
  if (!runsScripts && readFileSync(join(folder, "package-lock.json"), "utf8").includes('"hasInstallScript": true'))
    throw new Error(`it needs install scripts, and only ${from.runner} knows which of those you trust`);
}

async function runNpm(
  { program, registry, env, npmrc }: Package,
  folder: string,
  args: string[],
  spec: string,
  cancellation: Cancellation,
  fetched?: () => void,
): Promise<string> {
  writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
  if (npmrc) writeFileSync(join(folder, ".npmrc"), npmrc, { mode: 0o600 });
  const options = [`--prefix=${folder}`, "--no-global", "--loglevel=http", "--no-color", "--no-update-notifier"];
  if (registry) options.push(`--registry=${registry}`);
  const npm = await startProcess(npmBeside(program), [...args, ...options, "--", spec], { cwd: folder, env });
  npm.stdin.end();
  const complaints: string[] = [];
  createInterface({ input: npm.stderr }).on("line", (line) => {
    if (line.startsWith("npm http")) fetched?.();
    else if (!/^npm (warn|notice)/i.test(line) && !NOISE.test(line) && complaints.length < SHOWN_LINES)
      complaints.push(line.replace(/^npm (error|ERR!) /, ""));
  });
  const stop = (): void => void npm.stop(0);
  const unlisten = cancellation.listen(stop);
  if (cancellation.reason) stop();
  const [output, how] = await Promise.all([text(npm.stdout).catch(() => ""), npm.ended]);
  unlisten();
  await npm.stop(0);
  remove(join(folder, ".npmrc"));
  if (cancellation.reason) throw cancellation.reason;
  if (how === "exited with code 0") return output;
  throw new Error(mask([`npm ${how}`, ...complaints].join("\n"), secretsInMap(env)));
}

/** An npx that is named by its path belongs to one installation of Node, and so does the npm beside it. */
function npmBeside(program: string): string {
  const npm = join(dirname(program), process.platform === "win32" ? "npm.cmd" : "npm");
  return isAbsolute(program) && existsSync(npm) ? npm : "npm";
}
