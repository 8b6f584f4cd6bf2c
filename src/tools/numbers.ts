// In the toolbox, a number that a double cannot hold is carried as a string with a mark, and written back as it came.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
// A pattern for a whole string would overflow the stack on millions of escapes.
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/** Parses valid JSON, and marks such numbers. */
export function parseMarked(json: string): unknown {
  let isInString = false;
  const marked = json.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && mayBeInexact(token) && String(Number(token)) !== token ? `"${MARK}${token}"` : token;
  });
  return JSON.parse(marked);
}

export function unmarked(json: string): string {
  return json.replace(MARKED, "$1");
}

/** False only if no number in the text can be one of them. */
export function mayBeInexact(text: string): boolean {
  return /[\d.]{16}|\d[eE][+-]?\d{3}/.test(text);
}
