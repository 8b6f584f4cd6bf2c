import * as z from "zod/mini";

// Each table gives the keys of one kind of object. They are checked key by key (fields.ts), since a file
// can say things that an object can't: a key twice, or on a given line. The descriptions of the keys are
// in scripts/config-schema.ts, where they cost nothing at start-up.

/** A longer delay overflows a timer, which then fires at once. */
export const MAX_INT = 2 ** 31 - 1;
/** Bounds the work of matching one name. */
const MAX_GLOB = 256;

/** One version of an npm package, as opposed to a range or a tag. */
export const EXACT_VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

const string = z.string("must be a string");
export const filled = string.check(z.minLength(1, "must not be empty"));
const boolean = z.boolean("must be true or false, without quotes");
const globs = z.array(
  filled.check(z.maxLength(MAX_GLOB, `must have at most ${MAX_GLOB} characters`)),
  'must be a list of tool names or globs, such as ["get_*"]',
);
const positive = wholeNumber(MAX_INT);
const positiveOrOff = z.nullable(positive);

/** Numbers and booleans are turned into strings before this sees them. */
export const scalar = z.string("must be a string, a number or a boolean");
const scalars = z.record(string, scalar, "must be an object of names and values");

export const settingFields = {
  used: globs,
  compress: boolean,
  description: string,
  disabled: boolean,
  startTimeoutMs: positive,
  callTimeoutMs: positive,
  idleStopMs: positiveOrOff,
  allow: globs,
  deny: globs,
  confirm: globs,
  readOnly: boolean,
  readTools: globs,
  maxResultChars: positiveOrOff,
  share: z.enum(["window", "project", "user", "everyone"], 'must be "window", "project", "user" or "everyone"'),
  onChange: z.enum(["notify", "hold"], 'must be "notify" or "hold"'),
  maxConcurrent: positiveOrOff,
  lingerMs: wholeNumber(MAX_INT, 0),
};

/** What an entry has beside its `upstream`. */
export const entryFields = {
  ...settingFields,
  profiles: z.array(filled, 'must be a list of profile names, such as ["codex"]'),
  pin: string.check(z.regex(EXACT_VERSION, 'must be one exact version, such as "1.2.3"')),
};

/** The settings that can only take tools away. */
export const ruleFields = { allow: globs, deny: globs, confirm: globs, readOnly: boolean };

export const profileFields = { used: globs, ...ruleFields };

const processFields = {
  cwd: filled,
  env: scalars,
  envFrom: string.check(z.regex(/^claude:./, 'must have the form "claude:<name>"')),
  inheritEnv: z.union(
    [boolean, z.enum(["nonsecret"]), z.array(filled)],
    'must be true, false, "nonsecret" or a list of variable names',
  ),
};

export const stdioFields = {
  command: filled,
  args: z.array(scalar, "must be a list, with one item for each argument"),
  ...processFields,
};

/** Beside these an HTTP upstream has `oauth`, an object of `oauthFields`. */
export const httpFields = {
  url: filled,
  headers: scalars,
  credentialId: filled,
  transport: z.enum(["http", "sse"], 'must be "http" or "sse"'),
};

/** The login itself sets these, and its safety depends on them. */
const OWN_PARAMS = /^(response_type|client_id|redirect_uri|state|code_challenge(_method)?|scope|resource)$/;

export const oauthFields = {
  clientId: filled,
  clientSecret: filled,
  scope: string,
  callbackPort: wholeNumber(65_535),
  resource: z.union([filled, z.literal(false)], "must be a resource's name, or false to send none"),
  params: scalars.check(
    z.refine(
      (params) => !Object.keys(params).some((name) => OWN_PARAMS.test(name)),
      "must not set response_type, client_id, redirect_uri, state, code_challenge, scope or resource, which the login sets itself",
    ),
  ),
};

const table = z.record(string, z.unknown(), "must be an object");

export const languageServerFields = {
  command: filled,
  args: stdioFields.args,
  extensions: z.array(filled, 'must be a list such as ["zig"]'),
  roots: z.array(filled, 'must be a list of file names, such as ["build.zig"]'),
  settings: table,
  initializationOptions: table,
};

/** The languages that the toolbox has servers for. */
export const BUILTIN_LANGUAGES: readonly string[] =
  "typescript python rust go c java json html css yaml vue php ruby lua kotlin elixir csharp dart swift verilog".split(
    " ",
  );

/** Beside this the toolbox has `languageServers`, with an object of `languageServerFields` for each language. */
export const builtinFields = { builtin: z.enum(["toolbox"], 'must be "toolbox"') };

export const moduleFields = { module: filled, ...processFields };

/** The tables for `upstream`, by the key that picks each. */
export const upstreamFields = { command: stdioFields, url: httpFields, builtin: builtinFields, module: moduleFields };

export type Fields = Record<string, z.ZodMiniType>;
export type Values<F extends Fields> = { [Key in keyof F]?: z.infer<F[Key]> };
/** Settings as written in one place, before defaults. */
export type Settings = Values<typeof settingFields>;
export type EntrySettings = Values<typeof entryFields>;

export function wholeNumber(max: number, min = 1): z.ZodMiniInt {
  const error = `must be a whole number from ${min} to ${max}, without quotes`;
  return z.int(error).check(z.minimum(min, error), z.maximum(max, error));
}
