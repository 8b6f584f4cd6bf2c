export const SECTIONS = {
  priority: { title: "Priority Context", comment: "<!-- Shown at the start of a session. Aim for 500 characters. -->" },
  working: { title: "Working Memory", comment: "<!-- Entries are pruned after 7 days. -->" },
  manual: { title: "MANUAL", comment: "<!-- Kept until you remove it. -->" },
} as const;

export type SectionName = keyof typeof SECTIONS;

/** A heading and what follows it. The text above the first heading has none. */
interface Part {
  head: string;
  body: string;
}

/** The three sections, which are also among `parts`, where they lie between whatever else the file holds. */
export type Notepad = Record<SectionName, Part> & { parts: Part[] };

/** A piece of a section. One without a time is not an entry, but text that someone put there. */
export interface Entry {
  text: string;
  time: number | undefined;
}

const NAMES = Object.keys(SECTIONS) as SectionName[];
const SECTION_START = /(?<=\n)(?=## [^#])/;
const LEADING_COMMENT = /^\s*(<!--(?:(?!-->)[^\n])*-->)[ \t]*(?:\n|$)/;
const ENTRY_START = /(?<=\n)(?=### \d{4}-\d\d-\d\d \d\d:\d\d[^\S\n]*(?:\n|$))/;
const STAMP = /^### (\d{4}-\d\d-\d\d) (\d\d:\d\d)[^\S\n]*(?:\n|$)/;

/** Reads any text as a notepad: a missing section is added, and a repeated one joins the first. */
export function parseNotepad(text: string): Notepad {
  const parts: Part[] = [];
  const found: Partial<Record<SectionName, Part>> = {};
  for (const piece of withLineFeeds(text.trim() ? text : "# Notepad").split(SECTION_START)) {
    const [heading = ""] = piece.split("\n", 1);
    const name = NAMES.find((each) => isHeadingOf(each, heading));
    if (!name) {
      parts.push({ head: "", body: trimBlankLines(piece) });
      continue;
    }
    const part = sectionFrom(name, piece.slice(heading.length));
    const first = found[name];
    if (first) first.body = joinBlocks([first.body, part.body]);
    else parts.push(part);
    found[name] ??= part;
  }
  for (const name of NAMES.filter((each) => !found[each])) {
    const part = sectionFrom(name, "");
    found[name] = part;
    parts.push(part);
  }
  return { ...(found as Record<SectionName, Part>), parts };
}

export function renderNotepad({ parts }: Notepad): string {
  return `${joinBlocks(parts.map(({ head, body }) => [head, body].filter(Boolean).join("\n")))}\n`;
}

export function entriesOf(body: string): Entry[] {
  return body.split(ENTRY_START).map((text) => {
    const [, day, minute] = STAMP.exec(text) ?? [];
    const time = Date.parse(`${day}T${minute}Z`);
    return { text: text.trimEnd(), time: Number.isNaN(time) ? undefined : time };
  });
}

/** In UTC, to the minute. */
export function timeText(time: number): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

export function joinBlocks(blocks: readonly string[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function isHeadingOf(name: SectionName, line: string): boolean {
  return line.trim().replace(/\s+/g, " ").toLowerCase() === `## ${SECTIONS[name].title.toLowerCase()}`;
}

function sectionFrom(name: SectionName, text: string): Part {
  const [lead = "", comment = SECTIONS[name].comment] = LEADING_COMMENT.exec(text) ?? [];
  return { head: `## ${SECTIONS[name].title}\n${comment}`, body: trimBlankLines(text.slice(lead.length)) };
}

/** The first line keeps its indent. */
function trimBlankLines(text: string): string {
  return text.replace(/^\s*\n/, "").trimEnd();
}
