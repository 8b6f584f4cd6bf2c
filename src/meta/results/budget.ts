// An expression of a few characters can double a list again and again, so what it builds is counted.

const FREE_ITEMS = 5_000_000;
/** A text counts as one item for this many characters. */
export const CHARS_PER_ITEM = 4;

let left = Number.POSITIVE_INFINITY;

export function startBudget(resultBytes: number): void {
  left = FREE_ITEMS + resultBytes;
}

export function spend(items: number): void {
  left -= items;
  if (left < 0) throw new Error("it builds far more than the result holds");
}
