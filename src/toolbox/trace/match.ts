import { literalPattern } from "../../text/pattern.ts";

export interface Matcher {
  /** False only if no string in this JSON text can match. */
  mayMatch(json: string): boolean;
  /** The match with some text around it, if the text has the phrase or all of its words. */
  excerpt(text: string): string | undefined;
}

export function matcherFor(query: string, caseSensitive: boolean, contextChars: number): Matcher {
  const pattern = (source: string): RegExp => new RegExp(source, caseSensitive ? "" : "i");
  const sources = query.split(/\s+/).map(literalPattern);
  const words = sources.map(pattern);
  const phrase = pattern(sources.join("\\s+"));
  // JSON may hold any character as an escape, but no writer escapes ASCII letters and digits, so these can be sought in
  // the raw line.
  const plain = (query.match(/\w+/g) ?? []).map(pattern);
  return {
    mayMatch: (json) => plain.every((run) => run.test(json)),
    excerpt(text) {
      const match = words.every((word) => word.test(text)) && (phrase.exec(text) ?? words[0]?.exec(text));
      if (!match) return undefined;
      const start = Math.max(0, match.index - contextChars);
      const end = match.index + match[0].length + contextChars;
      const around = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
      // Joining makes a new string, where a slice would keep the whole text in memory.
      return [start > 0 ? "…" : "", around.trim().split(/\s+/).join(" "), end < text.length ? "…" : ""].join("");
    },
  };
}
