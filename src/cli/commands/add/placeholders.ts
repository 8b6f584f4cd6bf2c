import { ConfigError } from "../../../config/error.ts";
import { mapStrings, render } from "../../../import/template.ts";
import { askHidden } from "../../terminal/input.ts";
import type { NamedDraft } from "./request.ts";

/** How READMEs mark what the reader has to fill in: `${input:token}`, `<API KEY>`, `YOUR_TOKEN`, `your-key-here`. */
const PLACEHOLDER =
  /\$\{input:[^}]+\}|(?<![^\s=:/@])<[A-Za-z][\w .-]*>(?![^\s/:@&.])|(?<![^\s=:])(?:[a-z]+[_-])?(?:(?:YOUR|[Yy]our)[_-][\w-]+|[\w-]+[_-](?:HERE|here)|[xX]{8,})(?![^\s&@])/g;

const SECRET_WORD = /key|token|secret|password|credential/i;

/** Asks for the value of each placeholder. Many servers list their tools with any key, so the trial would not tell. */
export async function fillPlaceholders(draft: NamedDraft): Promise<void> {
  const { name, entry } = draft;
  const places = new Map<string, [placeholder: string, place: string]>();
  // An input has one value wherever it stands, but two variables may each say <value>.
  const keyOf = (placeholder: string, path: string[]): string =>
    placeholder.startsWith("$") ? placeholder : `${path} ${placeholder}`;
  mapStrings(entry.upstream, (text, path) => {
    for (const [found] of text.matchAll(PLACEHOLDER)) places.set(keyOf(found, path), [found, path.join(".")]);
    return text;
  });
  const values = new Map<string, string>();
  for (const [key, [placeholder, place]] of places) {
    const value = await askHidden(`${name}: ${place} has ${placeholder}. Its value (hidden):`);
    if (!value) {
      throw new ConfigError(
        `${place} of "${name}" still has the placeholder ${placeholder}, so nothing was added. ` +
          "Give its value at a terminal or with -e or -H, or add --no-try to keep it.",
      );
    }
    if (SECRET_WORD.test(placeholder)) draft.secrets = [...(draft.secrets ?? []), value];
    values.set(key, render([value]));
  }
  entry.upstream = mapStrings(entry.upstream, (text, path) =>
    text.replace(PLACEHOLDER, (found) => values.get(keyOf(found, path)) ?? found),
  );
}
