/** A shorter line of a secret with many lines, such as a key file's "}", says nothing. */
const MIN_LINE = 16;

/** Replaces each secret with `***`, also where it is URL-encoded or JSON-escaped. */
export function mask(text: string, secrets: Iterable<string>): string {
  // All are found before any is replaced, so that no piece of two overlapping secrets is left.
  const spans: [start: number, end: number][] = [];
  for (const form of new Set([...secrets].flatMap(formsOf))) {
    for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + form.length)) {
      spans.push([at, at + form.length]);
    }
  }
  let masked = "";
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= done) masked += `${text.slice(done, start)}***`;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

export function holdsSecret(text: string, secrets: ReadonlySet<string>): boolean {
  return secrets.size > 0 && mask(text, secrets) !== text;
}

function formsOf(secret: string): string[] {
  // A log may show one line of a key at a time.
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= MIN_LINE);
  return [...new Set([secret, secret.trim(), ...lines])]
    .filter((form) => form.trim() !== "")
    .flatMap((form) => {
      // Through UTF-8, since encodeURIComponent throws for half a surrogate pair.
      const encodable = Buffer.from(form).toString();
      const inQuery = new URLSearchParams({ q: form }).toString().slice("q=".length);
      return [form, JSON.stringify(form).slice(1, -1), encodeURIComponent(encodable), encodeURI(encodable), inQuery];
    });
}
