import type { Server } from "../gateway/server.ts";
import { subjectsOf } from "../search/subjects.ts";
import { clipped } from "../text/line.ts";
import type { Searchable } from "./searchable.ts";

// What `discover` says when it has probably missed, so that the model can ask again in the tools' own words.

const MAX_WORDS = 6;
const WORD_CHARS = 30;
const MAX_SERVERS = 3;
const MAX_SUBJECTS = 12;
/** The letters of the scripts after Latin, from Greek on. */
const OTHER_SCRIPT = /[\u0370-\ud7af]/;

export function weakMatchLine(unmatched: string[]): string {
  const words = unmatched.filter((word) => !OTHER_SCRIPT.test(word)).slice(0, MAX_WORDS);
  const quoted = words.map((word) => `"${clipped(word, WORD_CHARS)}"`).join(", ");
  return `# Weak match${quoted && `: nothing matches ${quoted}`}. If none of these fits, try other words, or there may be no such tool.`;
}

/** Tools that are written in the query's script match its words, and then nothing needs saying. */
export function languageLines(unmatched: string[]): string[] {
  const isForeign = unmatched.some((word) => OTHER_SCRIPT.test(word));
  return isForeign ? ["# The search does not translate. Ask in the tools' language, which is English as a rule."] : [];
}

/** The subjects of the servers that the best matches are on. */
export function subjectLines(sources: (Searchable & { server: Server })[]): string[] {
  return [...new Set(sources)].slice(0, MAX_SERVERS).flatMap(({ server: { name }, index }) => {
    const subjects = subjectsOf(name, index.names.texts()).map((word) => clipped(word, WORD_CHARS));
    const shown = subjects.length > MAX_SUBJECTS ? [...subjects.slice(0, MAX_SUBJECTS), "…"] : subjects;
    return shown.length > 0 ? `# ${name} covers: ${shown.join(", ")}` : [];
  });
}
