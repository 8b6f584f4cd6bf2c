import { distance } from "fastest-levenshtein";

const MAX_EDITS = 4;

/** Up to `limit` candidates spelt almost like `name`, closest first. Case and separators don't count. */
export function nearest(name: string, candidates: string[], limit: number): string[] {
  const wanted = fold(name);
  const allowed = Math.min(MAX_EDITS, Math.max(1, Math.floor(wanted.length / 3)));
  const close: { candidate: string; edits: number }[] = [];
  for (const candidate of new Set(candidates)) {
    const folded = fold(candidate);
    if (Math.abs(folded.length - wanted.length) > allowed) continue;
    const edits = editsBetween(wanted, folded);
    // Replacing every letter of a short name is not a misspelling.
    if (edits === 0 || (edits <= allowed && edits < wanted.length)) close.push({ candidate, edits });
  }
  return close
    .sort((a, b) => a.edits - b.edits)
    .slice(0, limit)
    .map(({ candidate }) => candidate);
}

/** Whether `name` is at most one slip of the fingers away from `meant`. */
export function isSlipOf(name: string, meant: string): boolean {
  const [a, b] = [fold(name), fold(meant)];
  return Math.abs(a.length - b.length) <= 1 && editsBetween(a, b) <= 1;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_.$-]/g, "");
}

/** Levenshtein distance, except that one swap of neighbours, the commonest slip, is one edit. */
function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  if (edits !== 2 || a.length !== b.length) return edits;
  let at = 0;
  while (a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2) ? 1 : 2;
}
