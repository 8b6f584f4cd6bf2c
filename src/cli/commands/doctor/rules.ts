import { basename } from "node:path";
import { unlessConfigError } from "../../../config/error.ts";
import { globMatcher } from "../../../config/glob.ts";
import { withEditLock } from "../../../config/lock.ts";
import { FACADE, namesIn } from "../../../config/names.ts";
import type { Origin } from "../../../config/origin.ts";
import { namesServer } from "../../../config/profiles.ts";
import { readProjectFile } from "../../../config/project/file.ts";
import { PROJECT_FILE, projectRoot } from "../../../config/project/root.ts";
import type { Config } from "../../../config/types.ts";
import { SEPARATOR } from "../../../gateway/names.ts";
import { settingOf } from "../../../import/approvals.ts";
import { documentOf, type Values } from "../../../import/files/document.ts";
import { rewriteFile } from "../../../import/files/rewrite.ts";
import { SettingsEditor } from "../../../import/files/settings.ts";
import { type Approval, hostSpelling } from "../../../import/rules/rule.ts";
import { EntryFile } from "../../manage/entry-file.ts";
import { editGateway, type HostGateway } from "../../manage/gateways.ts";
import { knownFiles } from "../../manage/secret-uses.ts";
import type { Finding, Repair } from "./finding.ts";

export function namesAny(glob: string, servers: string[]): boolean {
  return servers.some((server) => namesServer(glob, server));
}

/** The names of the servers in this project and in the trusted ones. */
export function projectServers(config: string | undefined, origin: Origin): string[] {
  return knownFiles(config, origin)
    .filter((file) => basename(file) === PROJECT_FILE)
    .flatMap(
      (file) => unlessConfigError(() => [...readProjectFile(new EntryFile(file, true).root).entries.values()]) ?? [],
    )
    .flatMap(({ name, is }) => (is === "settings" ? [] : name));
}

/** The profiles' rules for servers that the config no longer has. */
export function orphanedRules(config: Config, inProjects: string[]): { glob: string; finding: Finding }[] {
  const servers = [...namesIn(config), ...inProjects, FACADE];
  return [...(config.profiles ?? [])].flatMap(([name, { used, rules }]) =>
    [{ used }, ...rules]
      .flatMap((each) => Object.entries(each))
      .flatMap(([key, globs]) => (Array.isArray(globs) ? globs : []).map((glob: string) => ({ key, glob })))
      .filter(({ glob }) => glob.includes(SEPARATOR) && !namesAny(glob, servers))
      .map(({ key, glob }) => ({
        glob,
        finding: { subject: `profile ${name}`, problem: `"${glob}" in "${key}" names no server` },
      })),
  );
}

/** A host's rules about the gateway's tools that match none of those `listed`. `absent` servers may list theirs again. */
export function staleHostRules(gateway: HostGateway, listed: string[], absent: string[], origin: Origin): Finding[] {
  const { host, document, node } = gateway;
  const names = listed.flatMap((name) => [name, hostSpelling(name)]);
  const isStale = (tools: string): boolean =>
    tools !== "*" && !namesAny(tools, [...absent, FACADE]) && !names.some(globMatcher([tools]));
  const rules = host.rules?.(document.root, [projectRoot(origin)], origin) ?? [];
  const verdicts = rules.flatMap((rule) => rule(node) ?? []);
  return verdicts.flatMap((verdict): Finding[] => {
    const subject = host.title;
    if ((verdict.effect === "deny" || verdict.effect === "ask") && isStale(verdict.tools)) {
      const key = verdict.effect === "deny" ? "deny" : "confirm";
      const advice = `It does not hold for a tool that is reached through "call"; the config's "${key}" does.`;
      return [{ subject, problem: `${verdict.where} "${verdict.tools}", which the gateway does not list. ${advice}` }];
    }
    if (verdict.effect !== "rewrite" || !isStale(verdict.approval.tools)) return [];
    const { approval } = verdict;
    // An ask rule in a file was reported by its other verdict above. A rule with no `old` is about every server.
    if (approval.place.file && (approval.effect === "ask" || approval.old === undefined)) return [];
    const problem = `its rule to ${approval.effect} "${approval.tools}" matches no tool that the gateway lists`;
    return [{ subject, problem, ...(approval.effect === "allow" && { repair: removal(approval, gateway, origin) }) }];
  });
}

/**
 * The repair that removes a stale approval. No other rule is removed, since only that is sure to let nothing through.
 */
function removal({ place, old, tools }: Approval, gateway: HostGateway, origin: Origin): Repair {
  const rule = old ?? tools;
  const { file } = place;
  const without = (editor: SettingsEditor): SettingsEditor => {
    const setting = settingOf(place, rule);
    if (setting.item === undefined) editor.set(setting.path, undefined);
    else editor.remove(setting);
    return editor;
  };
  const fromEntry = (entry: Values): Values =>
    without(new SettingsEditor(documentOf("entry.json", JSON.stringify(entry)))).get([]) as Values;
  return {
    file: file ?? gateway.document.file,
    steps: [`remove the approval of ${rule}`],
    apply: () =>
      file === undefined
        ? editGateway(gateway, fromEntry, origin)
        : withEditLock(origin, () => rewriteFile(file, (now) => without(new SettingsEditor(now)).text)),
  };
}
