import type { Span } from "./ast-grep.ts";
import type { Plan } from "./plan.ts";
import type { Change } from "./rewrite.ts";

/** The changes on one run of lines. */
export interface Hunk extends Change {
  plan: Plan;
}

/** How much of a very long line is shown on each side of a change, and how much of a change. */
const MAX_MARGIN_BYTES = 500;
const MAX_CHARACTERS = 2000;

/** Changes that share a line make one hunk. */
export function hunksOf(plans: Plan[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const plan of plans) {
    for (const change of plan.changes) {
      const last = hunks.at(-1);
      const sharesLine =
        last?.plan === plan && !plan.original.subarray(last.before.end, change.before.start).includes(10);
      if (!last || !sharesLine) hunks.push({ ...change, plan });
      else {
        last.before = { start: last.before.start, end: change.before.end };
        last.after = { start: last.after.start, end: change.after.end };
      }
    }
  }
  return hunks;
}

/** The whole lines, before and after, since what stands beside a match decides what a change means. */
export function diffOf({ plan, before, after }: Hunk): string {
  return `${marked("-", linesAt(plan.original, before))}\n${marked("+", linesAt(plan.result, after))}`;
}

function linesAt(bytes: Buffer, { start, end }: Span): string {
  const first = start === 0 ? 0 : bytes.lastIndexOf(10, start - 1) + 1;
  const lineEnd = bytes.indexOf(10, end);
  const last = lineEnd < 0 ? bytes.length : lineEnd;
  const [from, to] = [Math.max(first, start - MAX_MARGIN_BYTES), Math.min(last, end + MAX_MARGIN_BYTES)];
  const text = bytes.toString("utf8", from, to).replace(/^\uFEFF|\r$/g, "");
  return `${from > first ? "…" : ""}${text}${to < last ? "…" : ""}`;
}

function marked(mark: string, code: string): string {
  const more = code.length - MAX_CHARACTERS;
  const shown = more > 0 ? `${code.slice(0, MAX_CHARACTERS)}… (${more} more characters)` : code;
  return `${mark} ${shown.replace(/\r?\n/g, `\n${mark} `)}`;
}
