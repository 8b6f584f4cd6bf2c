import { parse } from "yaml";
import * as z from "zod";
import { messageOf } from "../../text/message.ts";

export interface Skill {
  id: string;
  name: string;
  description: string;
  triggers: string[];
  tags: string[];
}

const MAX_CHARS = 64 * 1024;
const BLOCK = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
/** A line of prose that is not quoted, and doesn't go on below. */
const BARE_TEXT = /^(name|description):[ \t]+([^\s"'|>].*)\n(?![ \t]+\S)/gm;

const text = z.string("is missing or not text").trim().min(1, "is empty");
const words = z
  .union([z.string().transform((word) => [word]), z.array(z.string())], "is missing or not a list of words")
  .transform((list) => list.map((word) => word.trim()).filter(Boolean));
const FIELDS = z.object(
  {
    id: z.string().trim().optional(),
    name: text,
    description: text,
    triggers: words.refine((list) => list.length > 0, "is empty"),
    tags: words.default([]),
  },
  "its front matter has no fields",
);

/** A skill file's front matter. Throws with the reason if it makes no skill. */
export function parseSkill(file: string): Skill {
  const block = BLOCK.exec(file.slice(0, MAX_CHARS).replace(/\r\n?/g, "\n"));
  if (!block) throw new Error("it doesn't start with front matter between two --- lines, of at most 64 KB");
  const { data, error } = FIELDS.safeParse(fieldsOf(block[1] ?? ""));
  if (error) throw new Error(error.issues.map(({ path, message }) => [...path, message].join(" ")).join("; "));
  return { ...data, id: data.id || idOf(data.name) };
}

function fieldsOf(yaml: string): unknown {
  // People write "Fix: issue #12" without quotes, which YAML would refuse or cut.
  const quoted = yaml.replace(BARE_TEXT, (_line, key, value) => `${key}: ${JSON.stringify(value)}\n`);
  try {
    // The line break stands for the opening `---`, so that line numbers are the file's. Failsafe keeps `404` as text.
    return parse(`\n${quoted}`, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    throw new Error(`its front matter is not YAML: ${messageOf(error).replace(/:?\n.*/s, "")}`, { cause: error });
  }
}

/**
 * The id for a name. A name without Latin letters is kept as it is, or all such skills would have the empty id and hide
 * each other.
 */
function idOf(name: string): string {
  const slug = name.toLowerCase().replace(/\s+/g, "-");
  const ascii = slug.replace(/[^a-z0-9-]/g, "");
  return /[a-z0-9]/.test(ascii) ? ascii : slug;
}
