import type { JsonNode } from "../../config/jsonc.ts";
import { childrenAt } from "../files/document.ts";
import { onlyOf, profileOf } from "../gateway-options.ts";
import { type HostPlan, keepInHost, type Plan } from "../plan.ts";
import { entriesOf, isUserLevel } from "../sources.ts";
import { isBuiltIn } from "./settings.ts";

// omp also loads other hosts' files, and takes the first entry of each name. Of all the entries called "facade" it
// sees one, so it needs a gateway of its own that serves what it found in those files.

/** A server of the config that omp had from another host's file. */
export interface Borrowed {
  as: string;
  from: HostPlan;
}

export function borrowedBy(omp: HostPlan, plan: Plan): Borrowed[] {
  const { root } = omp.document;
  const seen = new Set([
    ...entriesOf(omp.host, root).map(({ key }) => key),
    ...movedEarlier(omp, plan).map(({ name }) => name),
    ...childrenAt(root, "disabledServers").map(({ text }) => text),
  ]);
  const borrowed: Borrowed[] = [];
  for (const from of loadedHosts(omp, plan)) {
    const nodes = entriesOf(from.host, from.document.root);
    const earlier = movedEarlier(from, plan);
    const moved = [
      ...from.moves.filter(({ node }) => !isBuiltIn(node)).map(({ node, as }) => ({ name: node.key, as })),
      // With a profile of its own, omp has been given these already, and the user may have taken some away since.
      ...(omp.gateway && profileOf(omp.gateway.entry) ? [] : earlier),
    ];
    const names = moved.filter(({ name }) => !seen.has(name)).map(({ as }) => as);
    // Until now omp has used this host's gateway, which omp's own new entry will hide.
    if (!omp.gateway && from.gateway && !seen.has(from.gateway.name)) names.push(...servedBy(from, plan));
    for (const as of names) if (!borrowed.some((each) => each.as === as)) borrowed.push({ as, from });
    for (const name of [...nodes.map(({ key }) => key), ...earlier.map(({ name }) => name)]) seen.add(name);
  }
  return borrowed.filter(({ as, from }) => from.moves.some((move) => move.as === as) || plan.existing.has(as));
}

/**
 * Leaves an entry in omp if moving it would make omp start the entry of the same name that stays in another host's
 * file.
 */
export function keepHidingEntries(plan: Plan): void {
  for (const host of plan.hosts) {
    keepInHost([host], ({ node }) => {
      const hidden = hiddenBy(host, node.key, plan);
      return hidden && `it hides the entry of the same name in ${hidden.file}, which omp would load in its place`;
    });
  }
}

function hiddenBy(omp: HostPlan, name: string, plan: Plan): JsonNode | undefined {
  return loadedHosts(omp, plan)
    .flatMap(({ host, document, moves }) =>
      entriesOf(host, document.root).filter(({ key }) => !moves.some(({ node }) => node.key === key)),
    )
    .find(({ key }) => key === name);
}

function loadedHosts({ loads }: HostPlan, { hosts, origin }: Plan): HostPlan[] {
  return loads.flatMap((id) => hosts.filter((each) => each.host.id === id && isUserLevel(each, origin)));
}

function movedEarlier({ document }: HostPlan, { journal, config }: Plan): { name: string; as: string }[] {
  return journal.rewrites
    .filter((rewrite) => rewrite.file === document.file && rewrite.config === config.file)
    .flatMap(({ servers }) => servers);
}

function servedBy({ gateway }: HostPlan, { existing }: Plan): string[] {
  const [only, profile] = [onlyOf(gateway?.entry ?? {}), profileOf(gateway?.entry ?? {})];
  return [...existing]
    .filter(([name, { profiles }]) => (only?.includes(name) ?? true) && (!profile || profiles?.includes(profile)))
    .map(([name]) => name);
}
