import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { member, plainValue } from "../../../config/jsonc.ts";
import { withEditLock } from "../../../config/lock.ts";
import type { Origin } from "../../../config/origin.ts";
import { installedFile } from "../../../config/paths.ts";
import { startsGateway } from "../../../config/self-entry.ts";
import type { ServerConfig } from "../../../config/types.ts";
import { asValues } from "../../../import/entry-forms.ts";
import type { Values } from "../../../import/files/document.ts";
import { entryFingerprint, readJournal, writeJournal } from "../../../import/journal.ts";
import { findsCommand } from "../../../import/launch.ts";
import { runtimePath } from "../../../import/runtime-path.ts";
import { isSameFile } from "../../../import/sources.ts";
import { EntryFile } from "../../manage/entry-file.ts";
import { editGateway, type HostGateway } from "../../manage/gateways.ts";
import type { Finding } from "./finding.ts";

const SCRIPT = /facade\.(cjs|ts)$/;
const INSTALLED = /[\\/]node_modules[\\/]/;
const NODE_PROGRAM = /^(node|npx|npm)(\.exe|\.cmd)?$/i;

/**
 * Finds that the Node or the package in a host's entry is gone, or that the package is another version, as when an
 * upgrade went to another Node's folder, or a clone that has since been installed. The repair points the entry at those that run now.
 */
export function movedGateway(gateway: HostGateway, origin: Origin): (Finding & { canStart: boolean }) | undefined {
  const { command, args, cwd } = gateway.launch;
  const words = [command, ...args];
  const at = words.findIndex((word) => startsGateway([word]));
  const lacksCommand = !findsCommand(gateway.launch);
  const hasScript = at > 0 && SCRIPT.test(words[at] ?? "");
  const [theirs, script] = [resolve(cwd, words[at] ?? ""), installedFile("facade.ts")];
  const lacksScript = hasScript && !existsSync(theirs);
  // The launcher contains its build's id, so two launchers are equal only for the same build.
  const isBuilt = hasScript && [theirs, script].every((file) => file.endsWith(".cjs") && existsSync(file));
  const isOtherVersion = isBuilt && !readFileSync(theirs).equals(readFileSync(script));
  const isClone = isBuilt && INSTALLED.test(script) && !INSTALLED.test(theirs) && !isSameFile(theirs, script);
  const needsScript = lacksScript || isOtherVersion || isClone;
  if (!lacksCommand && !needsScript) return undefined;

  const missing = [...(lacksCommand ? [command] : []), ...(lacksScript ? [words[at]] : [])];
  const canStart = missing.length === 0;
  const problem = canStart
    ? `its gateway is ${isOtherVersion ? "another version than this command" : "a clone, not the installed copy"}: ${theirs}`
    : `its gateway cannot start, because ${missing.join(" and ")} cannot be found`;
  const finding = { subject: gateway.host.title, problem, canStart };
  const runtime = runtimePath(origin);
  // The host would expand a part of such a path.
  if ([runtime, script].some((path) => path.match(gateway.host.variables))) return finding;
  const repaired = (written: unknown[]): unknown[] =>
    hasScript
      ? written.with(0, lacksCommand ? runtime : written[0]).with(at, needsScript ? script : written[at])
      : [runtime, script, ...written.slice(at + 1)];
  const change = (entry: Values): Values => {
    const isList = Array.isArray(entry.command);
    const all = repaired([entry.command, entry.args ?? []].flat());
    const start = isList ? { command: all } : { command: all[0], args: all.slice(1) };
    const key = isList ? "environment" : "env";
    const variables = asValues(entry[key]);
    if (!lacksCommand || typeof variables.PATH !== "string") return { ...entry, ...start };
    return { ...entry, ...start, [key]: { ...variables, PATH: withFolder(variables.PATH, command, runtime) } };
  };
  const steps = hasScript
    ? [...(lacksCommand ? [`${command} → ${runtime}`] : []), ...(needsScript ? [`${words[at]} → ${script}`] : [])]
    : [`${words.slice(0, at + 1).join(" ")} → ${runtime} ${script}`];
  return {
    ...finding,
    repair: { file: gateway.document.file, steps, apply: () => editGateway(gateway, change, origin) },
  };
}

/** Servers find `npx` by this PATH, so the new Node's folder takes the place of an old one that is gone. */
function withFolder(path: string, oldRuntime: string, runtime: string): string {
  const folders = path
    .split(delimiter)
    .map((folder) => (folder === dirname(oldRuntime) && !existsSync(folder) ? dirname(runtime) : folder));
  return [...new Set([...folders, dirname(runtime)])].join(delimiter);
}

/** The same for a server of the user's config that names `node` or `npx` by its full path. */
export function movedServer({ name, upstream, file }: ServerConfig, origin: Origin): Finding | undefined {
  if (!file || !("command" in upstream)) return undefined;
  const { command } = upstream;
  if (!isAbsolute(command) || command.includes("${") || !NODE_PROGRAM.test(basename(command)) || existsSync(command))
    return undefined;
  const moved = join(dirname(runtimePath(origin)), basename(command));
  if (!existsSync(moved)) return undefined;
  const apply = (): Promise<void> =>
    withEditLock(origin, () => {
      const config = new EntryFile(file, false);
      const entry = config.entry(name, origin);
      config.set([...config.pathOf(entry), ...(member(entry, "upstream") ? ["upstream"] : []), "command"], moved);
      config.save();
      // `import --undo` keeps an entry that the user has edited, and this is no edit of theirs.
      const journal = readJournal(origin);
      const untouched = journal.additions.filter(
        (each) => each.config === file && each.name === name && each.written === entryFingerprint(plainValue(entry)),
      );
      for (const addition of untouched) addition.written = entryFingerprint(plainValue(config.entry(name, origin)));
      if (untouched.length > 0) writeJournal(journal, origin);
    });
  return {
    subject: name,
    problem: `it cannot start, because ${command} cannot be found`,
    repair: { file, steps: [`${name}: ${command} → ${moved}`], apply },
  };
}
