/** "1 file", "2 files", "2 matches". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** The first items on one line: "a, b and 3 more". `total` is for a caller that kept only the first. */
export function firstFew(items: readonly string[], limit: number, total: number = items.length): string {
  const more = total - limit;
  return items.slice(0, limit).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** A heading with the true count, and the first items. Nothing for no items. */
export function listed(heading: string, items: readonly string[], limit = 20): string[] {
  if (items.length === 0) return [];
  const count = items.length > limit ? `first ${limit} of ${items.length}` : items.length;
  return [`${heading} (${count}):`, ...items.slice(0, limit).map((item) => `- ${item}`)];
}
