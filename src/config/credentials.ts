import type { UpstreamConfig } from "./types.ts";

// Decides what counts as a secret. Masking also changes tool descriptions and error text, so a value that
// is short, a path or an everyday word is left alone: hiding it would cost sense and protect nothing.

export const MIN_LENGTH = 6;
/** A shorter text is a word of too many names and files to say anything. */
export const MIN_WORD = 3;
const MIN_OPAQUE = 16;
const LONG_KEY = 64;
const ACCOUNT_ID = 20;

// These patterns see a name as lower-case words joined by "_".
const CREDENTIAL_NAME =
  /passw(or)?d|passphrase|secret|credential|(api|access|private)key|token(?!s|iz)|(^|_)(key|pass|pwd|pat|auth|authorization|bearer|cookie|jwt|sig|signature|session)(_|$)/;
/** So plainly a credential that even a word is one. */
const CERTAIN_NAME = /(passw(or)?d|passphrase|secret|token|api_?key|(^|_)(pass|pwd))$/;
const KEY_NAME = /(secret|access|private)_?key$/;
/** Says something about a credential: TOKEN_FILE, AUTH_MODE. */
const DESCRIBING_NAME =
  /_(file|path|dir|sock|url|uri|endpoint|host|domain|mode|type|method|name|header|scopes?|ttl|timeout)$/;
/** Usually a setting or the name of something: AUTH_USER, TOKEN_LIMIT, PARTITION_KEY, --no-auth. */
const SETTING_NAME =
  /_(user(name)?|email|role|region|server|provider|strategy|flow|mechanism|source|storage|policy|prefix|limit|ms|seconds)$|(^|_)(project|space|issue|partition|sort)_key$|^__no_/;
/** These look random, but stand in every login address that a server asks the user to open. */
const PUBLIC_ID = /(client|tenant)_?id$/;

const EVERYDAY_WORD =
  /^(production|development|staging|default|enabled|disabled|required|optional|bearer|oauth2|password|secret|postgres(ql)?|example|undefined)$/i;
const FILE_NAME = /^[\w./-]+\.(json|pem|p12|ya?ml)$/;
const SWITCH = /^(true|false|yes|no|on|off|none|null)$/i;
const TOKEN_PREFIX = /^(sk[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,}$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The secrets in an upstream's URL, headers and OAuth client, or in its arguments and variables. */
export function secretsInUpstream(upstream: UpstreamConfig): string[] {
  if ("builtin" in upstream) return [];
  if ("url" in upstream) {
    const clientSecret = secretsInValue("clientSecret", upstream.oauth?.clientSecret ?? "");
    return [...secretsInText(upstream.url), ...secretsInMap(upstream.headers ?? {}), ...clientSecret];
  }
  return [...secretsInArgs(("args" in upstream && upstream.args) || []), ...secretsInMap(upstream.env ?? {})];
}

/** The secrets among environment variables or headers. */
export function secretsInMap(values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) => secretsInValue(name, value));
}

/** The secrets in one named value: itself, or parts of it. */
export function secretsInValue(name: string, written: string): string[] {
  const value = written.trim();
  const whole = isCredential(name, value) || (isOpaque(value) && !PUBLIC_ID.test(wordsOf(name))) ? [value] : [];
  return [...whole, ...secretsInText(value)];
}

/** The secrets in a command line: `--token X`, `--token=X`, `-e API_KEY=X`, URLs and headers. */
export function secretsInArgs(args: string[]): string[] {
  return args.flatMap((arg, index) => {
    const before = args[index - 1] ?? "";
    const [, inlineName, inlineValue = ""] = /^([\w.-]+)=(.*)$/s.exec(arg) ?? [];
    const found = secretsInText(arg);
    if (inlineName && isCredential(inlineName, inlineValue)) found.push(inlineValue);
    const isFlagValue = /^--?[\w-]+$/.test(before) && !arg.startsWith("--");
    if ((isFlagValue && isCredential(before, arg)) || TOKEN_PREFIX.test(arg)) found.push(arg);
    return found;
  });
}

/** The secrets inside a URL, a connection string, a header line or JSON. */
export function secretsInText(text: string): string[] {
  if (!/[:=\s]/.test(text)) return [];
  const found: string[] = [];
  for (const [, token = ""] of text.matchAll(/\b(?:Bearer|Basic|Token) +([\w.~+/=|:-]+)/gi)) {
    if (isCredential("auth", token) || (/bearer/i.test(text) && isCredential("token", token))) found.push(token);
  }
  for (const [, authority = "", rest = ""] of text.matchAll(/:\/\/([^\s/?#"]*)([^\s"]*)/g)) {
    const [user = "", ...passwordParts] = authority.slice(0, Math.max(0, authority.lastIndexOf("@"))).split(":");
    const password = passwordParts.join(":");
    // A short or everyday password is hidden only where it stands in a URL.
    if (password) found.push(isCredential("password", password) ? password : `:${password}@`);
    // Some services put the key in the path, or in place of the user.
    for (const part of [user, ...rest.split(/[/?&=#]/)]) if (isOpaque(part)) found.push(part);
  }
  for (const { name, value } of credentialPairs(text)) if (isCredential(name, value)) found.push(value);
  // A server that prints a part of its URL prints it decoded.
  return found.flatMap((secret) => (secret.includes("%") ? [secret, percentDecoded(secret)] : [secret]));
}

/** The Basic credentials that are sent for a URL with a user in it. */
export function loginsIn(url: string): string[] {
  const [, user, password = ""] = /^(?:\w+:\/\/)?([^:/?#]*)(?::([^/?#]*))?@/.exec(url) ?? [];
  return user === undefined ? [] : [Buffer.from(percentDecoded(`${user}:${password}`)).toString("base64")];
}

/** For withholding a variable, where a doubt counts against it. */
export function maybeSecret(name: string, value: string): boolean {
  return (
    CREDENTIAL_NAME.test(wordsOf(name)) || /key|auth|cert|private/i.test(name) || secretsInValue(name, value).length > 0
  );
}

/** Whether the name alone makes the value a credential, however short or common. Such a one is stored, if not masked. */
export function isPassword(name: string, value: string): boolean {
  const words = wordsOf(name);
  return (
    (CERTAIN_NAME.test(words) || KEY_NAME.test(words)) && value.trim() !== "" && !SWITCH.test(value) && !isPath(value)
  );
}

/** Where the first such credential stands in a URL, a connection string, a header line or JSON. */
export function findPassword(text: string): { at: number; value: string } | undefined {
  const inUrl = /(:\/\/[^\s/?#":]*:)([^\s/?#"]+)@/.exec(text);
  if (inUrl) return { at: inUrl.index + (inUrl[1] ?? "").length, value: inUrl[2] ?? "" };
  return credentialPairs(text).find(({ name, value }) => isPassword(name, value));
}

export function isWorthMasking(secret: string): boolean {
  return secret.length >= MIN_LENGTH && !EVERYDAY_WORD.test(secret);
}

/**
 * The part of a token of which no piece could belong to something else. Ids in hex often share pieces, a long key may
 * begin with its account's id, and JWTs differ for certain only in their signatures.
 */
export function randomPartOf(secret: string): string | undefined {
  const own = secret.includes("eyJ") ? (/\.([^.]*)$/.exec(secret)?.[1] ?? "") : secret;
  const part = own.replace(/^(?:(?:[a-z]+\d{0,2}|\d+)[._-])+/, "");
  if (!isOpaque(part) || /^[\da-f-]{0,36}$/i.test(part)) return undefined;
  return part.length > LONG_KEY ? part.slice(ACCOUNT_ID) : part;
}

/** Each `name=value` or `name: value` whose name suggests a credential. `at` is where the value starts. */
function credentialPairs(text: string): { name: string; value: string; at: number }[] {
  const pairs = [];
  const names = /(?<![\w-])([\w-]+)["']? ?[=:] ?/g;
  const valueAhead = /"([^"]*)"|'([^']*)'|[^\s&;,#"']*/y;
  for (let pair = names.exec(text); pair; pair = names.exec(text)) {
    const name = pair[1] ?? "";
    if (!CREDENTIAL_NAME.test(wordsOf(name))) continue;
    valueAhead.lastIndex = names.lastIndex;
    const [bare = "", doubleQuoted, singleQuoted] = valueAhead.exec(text) ?? [];
    const value = doubleQuoted ?? singleQuoted ?? bare;
    pairs.push({ name, value, at: names.lastIndex + (value === bare ? 0 : 1) });
    names.lastIndex = valueAhead.lastIndex;
  }
  return pairs;
}

function isCredential(name: string, value: string): boolean {
  if (!isWorthMasking(value)) return false;
  const words = wordsOf(name);
  if (!CREDENTIAL_NAME.test(words) || DESCRIBING_NAME.test(words)) return false;
  // One base64 key in 64 starts with a slash.
  if (isPath(value)) return /^[A-Za-z\d+/=]{32,}$/.test(value) && isRandom(value);
  if (isSetting(words, value)) return isOpaque(value);
  return CERTAIN_NAME.test(words) || !/^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/.test(value);
}

/** A name that ends in "password" or the like wins, but for a count of tokens. */
function isSetting(words: string, value: string): boolean {
  if (CERTAIN_NAME.test(words)) return /(^|_)max_(\w+_)?token$/.test(words) && /^\d+$/.test(value);
  return SETTING_NAME.test(words) || FILE_NAME.test(value);
}

function isOpaque(value: string): boolean {
  if (value.length < MIN_OPAQUE || isPath(value) || !/^[\w.~+/=-]+$/.test(value)) return false;
  return TOKEN_PREFIX.test(value) || UUID.test(value) || isRandom(value);
}

/** Random text has a long unbroken run that keeps changing between digits and cases. Names and versions don't. */
function isRandom(value: string): boolean {
  return value.split(/[._~-]/).some((run) => {
    if (run.length < 12) return false;
    const pieces = run.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)?.length ?? 0;
    return pieces * 3 >= run.length || (/^[A-Za-z\d]{20,}$/.test(run) && /\d/.test(run) && pieces > 1);
  });
}

function isPath(value: string): boolean {
  return /^(\/|\\\\|(~|\.\.?|[A-Za-z]:)[\\/])/.test(value);
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toLowerCase();
}

/** Unlike decodeURIComponent, this accepts a stray `%`. */
export function percentDecoded(text: string): string {
  return new URLSearchParams(`q=${text.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("q") ?? text;
}
