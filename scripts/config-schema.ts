// Writes config/facade.servers.schema.json. Run it with `npx tsx scripts/config-schema.ts`.
import { realpathSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import {
  builtinFields,
  entryFields,
  type Fields,
  httpFields,
  languageServerFields,
  moduleFields,
  oauthFields,
  profileFields,
  scalar,
  settingFields,
  stdioFields,
} from "../src/config/schema.ts";
import { limitFields, oidcFields, serveFields } from "../src/serve/http/settings.ts";

export const SCHEMA_FILE = fileURLToPath(new URL("../config/facade.servers.schema.json", import.meta.url));

/** The JSON Schema that editors use to complete and check a config in our own format. */
export function configSchema(): string {
  const notes = z.registry<z.core.JSONSchemaMeta>();

  /** The type makes the compiler ask for a description of every key. */
  function described<F extends Fields>(fields: F, descriptions: Record<keyof F, string>, required?: keyof F): Fields {
    const entries = Object.entries(fields).map(([key, field]) => {
      const schema = key === required ? z.clone(field) : z.optional(field);
      notes.add(schema, { description: descriptions[key] });
      return [key, schema];
    });
    return Object.fromEntries(entries);
  }

  const settings = described(settingFields, SETTINGS);
  const oauth = z.strictObject(described(oauthFields, OAUTH));
  const languageServers = z.record(z.string(), z.strictObject(described(languageServerFields, LANGUAGE_SERVER)));
  const upstream = z.union([
    z.strictObject(described(stdioFields, STDIO, "command")),
    z.strictObject(described({ ...httpFields, oauth }, HTTP, "url")),
    z.strictObject(described({ ...builtinFields, languageServers }, BUILTIN, "builtin")),
    z.strictObject(described(moduleFields, MODULE, "module")),
  ]);
  const server = z.strictObject({
    ...described({ upstream }, { upstream: UPSTREAM }, "upstream"),
    ...settings,
    ...described({ profiles: entryFields.profiles, pin: entryFields.pin }, { profiles: PROFILES, pin: PIN }),
  });
  const settingsAlone = z.strictObject(settings);
  notes.add(server, { id: "server", description: "A server. Its key is the prefix of its tools' names." });
  notes.add(settingsAlone, { id: "settings" });

  const rulesAlone = z.strictObject(settings);
  notes.add(rulesAlone, {
    minProperties: 1,
    description: "In a project's .mcp-facade.json: settings for your own server of this name.",
  });

  const $profiles = z.record(z.string(), z.strictObject(described(profileFields, PROFILE)));
  const oidc = z.strictObject(described(oidcFields, OIDC, "issuer"));
  const limits = z.strictObject(described(limitFields, LIMITS));
  const $serve = z.strictObject(described({ ...serveFields, oidc, limits }, SERVE));
  const special = { $schema: z.string(), $defaults: settingsAlone, $profiles, $serve, facade: settingsAlone };
  const top = described(special, TOP);
  const config = z.catchall(z.object(top), z.union([server, rulesAlone]));
  notes.add(config, { title: "mcp-facade config" });

  const schema = z.toJSONSchema(config, {
    target: "draft-7",
    metadata: notes,
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === scalar) Object.assign(jsonSchema, { type: ["string", "number", "boolean"] });
    },
  });
  const propertyNames = { pattern: "^([^$]|\\$(schema|defaults|profiles|serve)$)" };
  // The last two tell VS Code not to underline what the loader accepts.
  return `${JSON.stringify({ ...schema, propertyNames, allowComments: true, allowTrailingCommas: true }, null, 2)}\n`;
}

const TOP = {
  $schema: "This schema, for editors.",
  $defaults: "Settings for all servers. A server's own replace them, except that deny and confirm add up.",
  $profiles: "The profiles that --profile can name, each with its own rules.",
  $serve: "Settings of mcp-facade serve.",
  facade: "Settings of the built-in facade server.",
};

const PIN = "For an npx, bunx or pnpm dlx command: the version to install in the home, and to run directly.";
const SERVE = {
  publicUrl: "The address at which clients reach the server, with no path.",
  allowedOrigins: "The origins of web pages that may call it.",
  audit: 'A file that gets a JSON line for each call, or "-" for stdout.',
  oidc: "Accept the access tokens of an OpenID provider.",
  limits: "What one user may use of one replica.",
};

const OIDC = {
  issuer: "The provider's issuer URL.",
  audience: "What a token's aud claim must name. Required.",
  scopes: "The scopes that clients are told to ask for.",
  profileClaim: "The claim that names the user's profile. A token without a declared one is refused.",
};

const LIMITS = {
  bodyBytes: "The size of one request. Default: 16777216.",
  callsPerSecond: "Requests a second, with bursts of twice as many. Default: 200.",
  openRequests: "Requests and streams that are open at once. Default: 1000.",
  sessions: "Sessions at once. Default: 200.",
  processes: "Server processes at once. Default: 100.",
  idleMs: "How long an unused session or server is kept. Default: 1800000.",
  transferMs: "Time allowed to send a request's body, or to read a response. Default: 60000.",
  drainMs: "How long open calls may take after SIGTERM. Default: 60000.",
};

const PROFILES = "The profiles that serve this entry. Default: all.";

const PROFILE = {
  used: 'More tools to list directly, such as "github__search_code".',
  allow: "Of the tools that their entries allow, only those that match these globs can be used.",
  deny: 'Tools that match these globs, such as "db__*", cannot be used.',
  confirm: "Tools that match these globs need the user's consent.",
  readOnly: "Only read-only tools can be used.",
};

const UPSTREAM =
  "How to reach the server. Strings expand ${VAR}, ${env:VAR}, ${VAR:-default}, ${secret:NAME}, ${exec:COMMAND} and a leading ~.";

const SETTINGS = {
  used: 'Tools to list directly, in this order. Any letter case; globs work, and "*" lists all.',
  compress: "false lists the used tools with their whole descriptions. Default: true.",
  description: "A few words on the server, shown to the model and searched.",
  disabled: "Skip this entry.",
  startTimeoutMs: "Time allowed for start and handshake. Default: 60000.",
  callTimeoutMs: "Silence allowed in a call. Progress restarts it. Default: 600000.",
  idleStopMs: "Stop the server after this long with no call in flight. Default, or null: never.",
  allow: "Only tools that match these globs can be used. An empty list allows none. Default: all.",
  deny: "Tools that match these globs cannot be used, whatever allow says.",
  confirm: "Tools that match these globs need the user's consent.",
  readOnly: "Only tools annotated readOnlyHint: true, or matched by readTools, can be used.",
  readTools: "Globs for tools that count as read-only without the annotation.",
  maxResultChars: "A longer result is stored, and previewed with a handle. Default, or null: off.",
  share:
    "Who uses one process: each window its own (the default), the windows in a project, all of the user's, or everyone.",
  onChange:
    'When its tools change: "notify" (the default) serves them and reports it, and "hold" keeps them back until "mcp-facade review".',
  maxConcurrent: "How many calls one process is given at a time. The rest wait their turn. Default, or null: no limit.",
  lingerMs: "How long a shared server outlives its last window. Default: 0.",
};

const BUILTIN = {
  builtin: "The tools that come with mcp-facade.",
  languageServers: "By language, such as go or python: changes to a built-in language server, or a new one.",
};

const LANGUAGE_SERVER = {
  command: "The program: a name in the project or on PATH, or a path that starts at this file's folder.",
  args: "The program's arguments, one item each.",
  extensions: "The file extensions that it serves, beside a built-in language's own.",
  roots: "Names of files that mark the root of a workspace.",
  settings: 'The server\'s settings, by section, such as {"gopls": {"buildFlags": ["-tags=integration"]}}.',
  initializationOptions: "Options that the server is given as it starts.",
};

const STDIO = {
  command: "The program: a name on PATH, or a path that starts at this file's folder. No shell is used.",
  args: "The program's arguments, one item each.",
  cwd: "The program's working directory. A relative path starts at this file's folder.",
  env: "Environment variables for the program. They win over envFrom and inheritEnv.",
  envFrom: '"claude:<name>" takes the variables of mcpServers.<name>.env in ~/.claude.json.',
  inheritEnv: `Pass on all of the gateway's variables (true), those that don't look like secrets ("nonsecret"), or those named, beside the safe base.`,
};

const MODULE = {
  module: "A file that exports your own tools. A relative path starts at this file's folder.",
  cwd: STDIO.cwd,
  env: STDIO.env,
  envFrom: STDIO.envFrom,
  inheritEnv: `${STDIO.inheritEnv} Default for a module: true.`,
};

const HTTP = {
  url: "The server's http:// or https:// address.",
  headers: "Headers for every request.",
  credentialId: "The bearer token is the output of `omp token <id>`.",
  transport: '"http" for Streamable HTTP, or "sse" for the older transport.',
  oauth: "Settings of the OAuth client.",
};

const OAUTH = {
  clientId: "The id of a client that is already registered.",
  clientSecret: "That client's secret.",
  scope: "The scopes to ask for, separated by spaces.",
  callbackPort: "A fixed local port for the redirect.",
  resource: "The resource to ask a token for, or false to name none.",
  params: "More parameters for the authorization request.",
};

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  writeFileSync(SCHEMA_FILE, configSchema());
}
