/** Tests whole names against globs, ignoring case. `*` is any run of characters, `?` is one, and the rest is literal. */
export function globMatcher(globs: string[]): (name: string) => boolean {
  const literals = new Set<string>();
  const patterns: string[][] = [];
  for (const glob of globs) {
    if (/[*?]/.test(glob)) patterns.push([...fold(glob)]);
    else literals.add(fold(glob));
  }
  return (name) => {
    const folded = fold(name);
    if (literals.has(folded)) return true;
    if (patterns.length === 0) return false;
    const letters = [...folded];
    return patterns.some((pattern) => matches(pattern, letters));
  };
}

/** Lower-casing alone would make a Greek sigma depend on whether a `*` follows it. */
function fold(text: string): string {
  return text.toLowerCase().replaceAll("ς", "σ");
}

/**
 * Only the latest `*` is ever retried, where a RegExp would retry them all. So a letter of the name
 * costs at most the longest run between two stars, however many stars there are.
 */
function matches(pattern: string[], name: string[]): boolean {
  let inPattern = 0;
  let inName = 0;
  let afterStar = -1;
  let starEnd = 0;
  while (inName < name.length) {
    const wanted = pattern[inPattern];
    if (wanted === "*") {
      afterStar = ++inPattern;
      starEnd = inName;
    } else if (wanted === "?" || wanted === name[inName]) {
      inPattern++;
      inName++;
    } else if (afterStar >= 0) {
      inPattern = afterStar;
      inName = ++starEnd;
    } else {
      return false;
    }
  }
  while (pattern[inPattern] === "*") inPattern++;
  return inPattern === pattern.length;
}
