/**
 * Zero unless the URI has the template's fixed parts in order; otherwise more, the more is fixed.
 * That is enough to choose a server, which then applies the template's real rules.
 */
export function templateFit(template: string, uri: string): number {
  const [first = "", ...rest] = template.split(/\{[^{}]*\}/);
  if (!uri.startsWith(first) || (rest.length === 0 && uri !== first)) return 0;
  let at = first.length;
  for (const part of rest) {
    const found = uri.indexOf(part, at);
    if (found < 0) return 0;
    at = found + part.length;
  }
  return uri.endsWith(rest.at(-1) ?? "") ? 1 + first.length + rest.join("").length : 0;
}
