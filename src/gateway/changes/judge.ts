import type { Contents } from "../../cache/catalog.ts";
import type { Acceptance, AcceptedFiles, Baseline, Definitions } from "../../home/accepted.ts";
import { digestOf } from "../../text/digest.ts";
import { type Change, changesBetween, changesFromAll, newlyClaimsReadOnly, without } from "./compare.ts";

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
  /** The catalogs that are stored for any place. */
  stored(): Pick<Sighting, "where" | "digest" | "folders" | "contents">[];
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

/** Definitions by the name of their file. */
type Added = Record<string, Definitions>;

/** What a place's definitions are compared with. `expected` is set if `accepted` names no file yet. */
type Reference = Pick<Baseline, "release" | "accepted" | "isAssumed"> & { expected?: Definitions };

/**
 * Compares a catalog with what was accepted. Under a hold, an equal digest is not taken for equal tools, and what was
 * only assumed counts for nothing.
 */
export function judge(files: AcceptedFiles, sighting: Sighting, holds: boolean): Verdict {
  const { key, where, digest } = sighting;
  const acceptance = files.read();
  const baselines = acceptance?.baselines ?? [];
  const isOurs = (each: Baseline): boolean => each.key === key && each.where === where;
  const own = baselines.find(isOurs);
  const save = (baseline: Baseline, added?: Added, more: Baseline[] = []): (() => void) | undefined => {
    if (JSON.stringify(baseline) === JSON.stringify(own)) return undefined;
    return () =>
      files.update((latest) => {
        // Another window, or a review, may have been first.
        if (latest.baselines.find(isOurs)?.accepted !== own?.accepted) return;
        latest.baselines = [baseline, ...latest.baselines.filter((each) => !isOurs(each)), ...more];
      }, added);
  };
  const same = own ?? baselines.find(({ accepted }) => accepted === digest);
  if (same?.accepted === digest && !holds) {
    return { changes: [], isFirst: !own, record: save({ ...same, key, where, seen: undefined }) };
  }

  const contents = sighting.contents();
  // A server that has only just started may list no tools yet.
  if (!contents || (contents.tools.length === 0 && baselines.length === 0)) return { changes: [] };
  const seen = definitionsIn(contents, sighting.folders);
  const release = JSON.stringify([contents.version, sighting.pin]);
  const isSettled =
    own &&
    !(holds && own.isAssumed) &&
    (!sighting.isStarting || own.seen || redefines(files.definitions(own.accepted), seen));
  const others = baselines.filter((each) => each !== own);
  const isFirstEver = others.length === 0 && !own?.isAssumed;
  let reference: Reference | undefined;
  if (!acceptance) reference = { release, accepted: NOTHING };
  else if (isSettled) reference = own;
  else if (!isFirstEver) reference = referenceFrom(files, others, sighting, { release, seen, holds });
  const expected = reference && (reference.expected ?? files.definitions(reference.accepted));
  const changes = expected ? unreviewed(expected, seen, acceptance) : [];
  const state =
    reference && changes.length > 0
      ? { release: reference.release, accepted: reference.accepted, seen: digest }
      : { release, accepted: digest };
  const added = { ...(reference?.expected && { [reference.accepted]: reference.expected }), [digest]: seen };
  // What the server has given so far is all its first word. `add` and `import` ask it with every capability offered.
  const earlier: Baseline[] = [];
  for (const other of acceptance?.baselines.length === 0 ? sighting.stored() : []) {
    const given = other.digest !== digest && other.where !== where && other.contents();
    if (!given) continue;
    added[other.digest] = definitionsIn(given, other.folders);
    earlier.push({ key, where: other.where, release, accepted: other.digest });
  }
  const baseline = { key, where, ...state, isAssumed: reference?.isAssumed };
  return { changes, isFirst: !own, record: save(baseline, added, earlier) };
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
 * For a new login, project or host. A definition that has been accepted in any other is accepted here too. Tools can
 * differ by place, so without a hold the rest is assumed to be right, apart from new claims to be read-only. That is
 * not done for a new release of the server, or for a new definition of what the other places agree on.
 */
function referenceFrom(
  files: AcceptedFiles,
  others: Baseline[],
  { where, digest, lent }: Sighting,
  { release, seen, holds }: { release: string; seen: Definitions; holds: boolean },
): Reference {
  const nearestFirst = [...others.filter((each) => each.where === where), ...others];
  const certain = nearestFirst.filter(({ isAssumed }) => !isAssumed);
  const usable = holds ? certain : nearestFirst;
  const isNewRelease = usable.every((each) => each.release !== release && each.accepted !== digest);
  const isLentAgreed = usable.some(({ accepted }) => accepted === lent);
  const isStrict = holds || isNewRelease || (lent && isLentAgreed && redefines(files.definitions(lent), seen));

  const unknown = changesFromAll(definitionsOf(files, usable), seen);
  const expected = without(isStrict ? unknown : unknown.filter(newlyClaimsReadOnly), seen);
  const isAssumed = !holds && changesFromAll(definitionsOf(files, certain), expected).length > 0;
  return {
    // A release stays new until its changes have been accepted.
    release: (isNewRelease && usable[0]?.release) || release,
    accepted: digestOf(expected),
    expected,
    isAssumed: isAssumed || undefined,
  };
}

function definitionsIn({ instructions, tools }: Contents, folders: string[]): Definitions {
  return { instructions, tools, folders };
}

function* definitionsOf(files: AcceptedFiles, baselines: Baseline[]): Iterable<Definitions> {
  for (const name of new Set(baselines.map(({ accepted }) => accepted))) yield files.definitions(name);
}

/** Whether more has happened than that tools have come or gone. */
function redefines(accepted: Definitions, seen: Definitions): boolean {
  return changesBetween(accepted, seen).some(({ tool, before, after }) => tool === undefined || (before && after));
}

function unreviewed(accepted: Definitions, seen: Definitions, acceptance: Acceptance | undefined): Change[] {
  const reviewed = new Set(acceptance?.reviewed);
  return changesBetween(accepted, seen).filter(({ id }) => !reviewed.has(id));
}
