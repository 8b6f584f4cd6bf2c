import type { Contents } from "../../cache/catalog.ts";
import type { Acceptance, AcceptedFiles, Baseline, Definitions } from "../../home/accepted.ts";
import { type Change, changesBetween } from "./compare.ts";

/** A server's tools as one session is given them. */
export interface Sighting extends Pick<Baseline, "key" | "where"> {
  digest: string;
  folders: string[];
  pin: string | undefined;
  /** The digest of the catalog from elsewhere that the session had until now. */
  lent: string | undefined;
  /** Set just after the first definitions in this place, since some servers add tools a moment after they start. */
  isStarting: boolean;
  contents(): Contents | undefined;
}

export interface Verdict {
  /** The differences from what was accepted that nobody has reviewed. */
  changes: Change[];
  /** Set if nothing had been accepted in this place before. */
  isFirst?: boolean;
  /** Writes down what has been seen, if that is news. */
  record?: (() => void) | undefined;
}

/** Stands for definitions that have been lost, so that all which the server gives is new. */
const NOTHING = "nothing";

/** Compares a catalog with what was accepted. With `isStrict`, an equal digest is not taken for equal tools. */
export function judge(files: AcceptedFiles, sighting: Sighting, isStrict: boolean): Verdict {
  const { key, where, digest } = sighting;
  const acceptance = files.read();
  const baselines = acceptance?.baselines ?? [];
  const isOurs = (each: Baseline): boolean => each.key === key && each.where === where;
  const own = baselines.find(isOurs);
  const save = (baseline: Baseline, added?: Record<string, Definitions>): (() => void) | undefined => {
    if (JSON.stringify(baseline) === JSON.stringify(own)) return undefined;
    return () =>
      files.update((latest) => {
        // Another window, or a review, may have been first.
        if (latest.baselines.find(isOurs)?.accepted !== own?.accepted) return;
        latest.baselines = [baseline, ...latest.baselines.filter((each) => !isOurs(each))];
      }, added);
  };
  const isWaiting = baselines.some(({ seen }) => seen === digest);
  const same = own ?? baselines.find(({ accepted }) => accepted === digest && !isWaiting);
  if (same?.accepted === digest && !isStrict) {
    return { changes: [], isFirst: !own, record: save({ key, where, release: same.release, accepted: digest }) };
  }

  const contents = sighting.contents();
  // A server that has only just started may list no tools yet.
  if (!contents || (contents.tools.length === 0 && baselines.length === 0)) return { changes: [] };
  const seen = { instructions: contents.instructions, tools: contents.tools, folders: sighting.folders };
  const release = JSON.stringify([contents.version, sighting.pin]);
  const isSettled = own && (!sighting.isStarting || own.seen || redefines(files.definitions(own.accepted), seen));
  const baseline = isSettled ? own : baselineElsewhere(files, acceptance, sighting, release, seen);
  const changes = baseline ? unreviewed(files.definitions(baseline.accepted), seen, acceptance) : [];
  const state =
    baseline && changes.length > 0
      ? { release: baseline.release, accepted: baseline.accepted, seen: digest }
      : { release, accepted: digest };
  return { changes, isFirst: !own, record: save({ key, where, ...state }, { [digest]: seen }) };
}

/** The changes that wait for a person, from every login, project and host in which the server has been seen. */
export function pendingChanges(files: AcceptedFiles, acceptance: Acceptance | undefined = files.read()): Change[] {
  const pairs = new Map(acceptance?.baselines.map(({ accepted, seen }) => [`${accepted} ${seen}`, { accepted, seen }]));
  const changes = [...pairs.values()].flatMap(({ accepted, seen }) =>
    seen ? unreviewed(files.definitions(accepted), files.definitions(seen), acceptance) : [],
  );
  return [...new Map(changes.map((change) => [change.id, change])).values()];
}

/** Only these very changes are accepted, and not any that have come since they were shown. */
export function acceptChanges(files: AcceptedFiles, changes: Change[]): void {
  files.update((acceptance) => {
    acceptance.reviewed.push(...changes.map(({ id }) => id));
    for (const baseline of acceptance.baselines) {
      const { accepted, seen } = baseline;
      if (!seen || unreviewed(files.definitions(accepted), files.definitions(seen), acceptance).length > 0) continue;
      Object.assign(baseline, { accepted: seen, seen: undefined });
    }
  });
}

/**
 * Tools can differ by login, project and host, so the first that are seen in a new one are accepted. The exceptions
 * are a new release of the server, a change that is already waiting for review elsewhere, and a new definition of
 * what the other places agree on.
 */
function baselineElsewhere(
  files: AcceptedFiles,
  acceptance: Acceptance | undefined,
  { where, digest, lent }: Sighting,
  release: string,
  seen: Definitions,
): Pick<Baseline, "release" | "accepted"> | undefined {
  if (!acceptance) return { release, accepted: NOTHING };
  const { baselines } = acceptance;
  const same = baselines.find(({ accepted }) => accepted === digest);
  const waiting = new Set(pendingChanges(files, acceptance).flatMap(({ id, after }) => (after ? id : [])));
  const repeatsChange = (each: Baseline): boolean =>
    each.seen !== undefined && changesBetween(files.definitions(each.accepted), seen).some(({ id }) => waiting.has(id));
  const isNewRelease = baselines.every((each) => each.release !== release);
  const nearest = baselines.find((each) => each.where === where) ?? baselines[0];
  const agreed = baselines.find(({ accepted }) => accepted === lent);
  const contradicted = agreed && redefines(files.definitions(agreed.accepted), seen) ? agreed : undefined;
  return baselines.find(repeatsChange) ?? same ?? (isNewRelease ? nearest : contradicted);
}

/** Whether more has happened than that tools have come or gone. */
function redefines(accepted: Definitions, seen: Definitions): boolean {
  return changesBetween(accepted, seen).some(({ tool, before, after }) => tool === undefined || (before && after));
}

function unreviewed(accepted: Definitions, seen: Definitions, acceptance: Acceptance | undefined): Change[] {
  const reviewed = new Set(acceptance?.reviewed);
  return changesBetween(accepted, seen).filter(({ id }) => !reviewed.has(id));
}
