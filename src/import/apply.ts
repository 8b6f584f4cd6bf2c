import { isDeepStrictEqual } from "node:util";
import { type RuleEdit, ruleEdits, settingOf } from "./approvals.ts";
import { type Document, documentOf, editedText, type Values } from "./files/document.ts";
import { rewriteFile } from "./files/rewrite.ts";
import { type Setting, SettingsEditor } from "./files/settings.ts";
import { newGatewayEntry, withRequirements, withThisProgram } from "./gateway-entry.ts";
import { onlyOf, profileOf, withOnly, withProfile } from "./gateway-options.ts";
import {
  backUp,
  type Journal,
  type Rewrite,
  readJournal,
  removeBackups,
  valueFingerprint,
  withImportLock,
  writeJournal,
} from "./journal.ts";
import { borrowedBy } from "./omp/borrowed.ts";
import { type HostPlan, keepInHost, type Plan } from "./plan.ts";
import { changedHosts } from "./profiles.ts";
import { fileProblem } from "./sources.ts";
import { type Survey, surveySource } from "./survey.ts";
import type { Entry } from "./translate.ts";
import { leaveProfile, writeConfig } from "./write-config.ts";

/** Writes the secrets, then the config, then the hosts' files. In that order an interruption loses no server. */
export async function applyPlan(plan: Plan): Promise<void> {
  // A host that loads the others' files needs its gateway before those files change.
  const hosts = changedHosts(plan).sort((a, b) => b.loads.length - a.loads.length);
  if (hosts.length === 0) return;
  await withImportLock(plan.origin, () => {
    const journal = readJournal(plan.origin);
    writeConfig(plan, journal);
    for (const [host, planned] of hosts.map((each) => [each, each.moves] as const)) {
      let rewrite: Rewrite | undefined;
      try {
        rewrite = rewriteHost(host, plan, journal);
      } catch (error) {
        plan.problems.push(fileProblem(error));
        keepInHost([host], () => "its host's file could not be rewritten");
        const loaded = host.gateway ? [] : borrowedBy(host, plan).map(({ from }) => from);
        keepInHost(loaded, () => `${host.host.title} loads it too, and its file could not be rewritten`);
      }
      const stayed = planned.filter((move) => !host.moves.includes(move)).map(({ as }) => as);
      if (stayed.length > 0) leaveProfile(stayed, host.profile, plan, journal);
      if (rewrite) rewriteRules(host, rewrite, plan, journal);
    }
  });
}

/** The gateway's entry as a host will have it, but for the rules in it. */
export function plannedGateway(hostPlan: HostPlan, plan: Plan): Values {
  const { host, gateway, moves, profile, keepsOnly } = hostPlan;
  const { config, origin, existing } = plan;
  const borrowed = borrowedBy(hostPlan, plan).flatMap(({ as, from }) => {
    const entry = from.moves.find((move) => move.as === as)?.entry ?? existing.get(as);
    return entry ? { as, entry, variables: [] } : [];
  });
  const servers = [...moves, ...borrowed];
  const written = gateway?.entry ?? newGatewayEntry(host, config.file, origin);
  const base = profileOf(written) ? written : withThisProgram(written, origin);
  const only = keepsOnly ? [...(onlyOf(base) ?? []), ...servers.map(({ as }) => as)] : undefined;
  return withProfile(withOnly(withRequirements(base, host, servers, origin), only), profile);
}

function rewriteHost(host: HostPlan, plan: Plan, journal: Journal): Rewrite | undefined {
  const { config, origin } = plan;
  let rewrite: Rewrite | undefined;
  rewriteFile(host.document.file, (document) => {
    if (rewrite) removeBackups(journal.rewrites.splice(-1), journal);
    rewrite = undefined;
    if (document.text !== host.document.text) resurvey(host, document, plan);
    if (!changedHosts(plan).includes(host) && !host.gateway) return document.text;
    const { section, moves, gatewayName: name, profile } = host;
    const value = withRules(plannedGateway(host, plan), host, plan);
    if (moves.length === 0 && isDeepStrictEqual(value, host.gateway?.entry)) return document.text;
    const text = editedText(document, section, [{ name, value }, ...moves.map(({ node }) => ({ name: node.key }))]);
    rewrite = {
      host: host.host.id,
      config: config.file,
      ...backUp(host.host.id, document, text, origin),
      section,
      profile,
      gateway: { name, written: valueFingerprint(value) },
      servers: moves.map(({ node, as }) => ({ name: node.key, as })),
    };
    journal.rewrites.push(rewrite);
    writeJournal(journal, origin);
    return text;
  });
  return rewrite;
}

/** Adds the rules that a host keeps in a server's own entry. */
function withRules(entry: Values, host: HostPlan, plan: Plan): Values {
  const editor = new SettingsEditor(documentOf("entry.json", JSON.stringify(entry)));
  const edits = ruleEdits(host, plan).filter(({ place }) => !place.file);
  for (const setting of newRules(edits, host)) editor.add(setting);
  return editor.get([]) as Values;
}

function rewriteRules(host: HostPlan, rewrite: Rewrite, plan: Plan, journal: Journal): void {
  const all = ruleEdits(host, plan);
  for (const file of new Set(all.flatMap(({ place }) => place.file ?? []))) {
    const edits = all.filter(({ place }) => place.file === file);
    const earlier = rewrite.rules ?? [];
    try {
      rewriteFile(file, (document) => {
        const editor = new SettingsEditor(document);
        const added = newRules(edits, host).flatMap((setting) => editor.add(setting));
        const removed = edits
          .flatMap(({ place, old }) => (old ? settingOf(place, old) : []))
          .filter((old) => editor.remove(old));
        const { text } = editor;
        if (text === document.text) return text;
        rewrite.rules = [...earlier, { ...backUp(rewrite.host, document, text, plan.origin), added, removed }];
        writeJournal(journal, plan.origin);
        return text;
      });
    } catch (error) {
      plan.problems.push(`${fileProblem(error)} (${host.host.title} will ask about the tools that it approves)`);
    }
  }
}

function newRules(edits: RuleEdit[], { gatewayName }: HostPlan): Setting[] {
  return edits.flatMap(({ place, tools }) => tools.map((tool) => settingOf(place, place.spell(gatewayName, tool))));
}

/** The host has saved its file since the plan was made. Only servers that are unchanged since their trial move. */
function resurvey(host: HostPlan, document: Document, plan: Plan): void {
  const config = { ...plan.config, exists: true };
  const now = surveySource({ ...host, document }, { ...plan, config });
  const entryIn = (survey: Survey, name: string): Entry | undefined =>
    survey.candidates.find(({ node }) => node.key === name)?.entry;
  Object.assign(host, { document, section: now.section, gateway: now.gateway, gatewayName: now.gatewayName });
  keepInHost([host], ({ node }) => {
    const isSame = isDeepStrictEqual(entryIn(now, node.key), entryIn(host, node.key));
    return isSame ? undefined : "it was changed while the import ran";
  });
}
