// oh-my-claudecode takes "## ", "### " and "<!--" for structure even in the middle of a line, so they are broken up
// with a backslash. What an editor or a reader would trim or convert becomes a character reference.
// Markdown renders both as the text that was written.
const BEFORE_BREAK = /#(?=\\*# )|<(?=\\*!--)|&(?=\\*#\d+;)/g;
const BREAK = /(#(?=\\+# )|<(?=\\+!--)|&(?=\\+#\d+;))\\/g;
const FRAGILE = /^\s|\s$|[\r\p{Surrogate}]/gu;
const REFERENCE = /&#(\d{1,5});/g;

/** Text in a form that cannot be taken for the notepad's structure. Ordinary text is unchanged. */
export function escapeNote(text: string): string {
  return text.replace(BEFORE_BREAK, "$&\\").replace(FRAGILE, (character) => `&#${character.charCodeAt(0)};`);
}

export function unescapeNote(stored: string): string {
  return stored.replace(REFERENCE, restore).replace(BREAK, "$1");
}

/** Other references are the writer's own, and stay. */
function restore(reference: string, code: string): string {
  const character = String.fromCharCode(Number(code));
  return /[\s\p{Surrogate}]/u.test(character) ? character : reference;
}
