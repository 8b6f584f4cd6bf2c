import { delimiter } from "node:path";
import type { Values } from "./files/document.ts";
import { Immovable } from "./template.ts";

// A key that is not known here is handed on, and keeps the server in its host unless a later step knows it.

export function fromCodex(entry: Values): Values {
  const {
    http_headers,
    env_http_headers,
    bearer_token_env_var,
    env_vars,
    scopes,
    oauth,
    name: _label,
    ...rest
  } = entry;
  const { startup_timeout_sec, startup_timeout_ms, default_tools_approval_mode, tools, required, ...common } = rest;
  if (required) throw new Immovable('it is "required" at start-up, and the gateway starts it only when it is needed');
  const { client_id, ...otherOauth } = table(oauth);
  const bearer = bearer_token_env_var ? [["Authorization", "Bearer ", bearer_token_env_var]] : [];
  return {
    ...common,
    ...fromApprovals(default_tools_approval_mode, table(tools)),
    headers: http_headers,
    variableHeaders: [
      ...Object.entries(table(env_http_headers)).map(([header, name]) => [header, "", name]),
      ...bearer,
    ],
    inheritEnv: Array.isArray(env_vars) ? env_vars.map(localVariable) : env_vars,
    startTimeoutMs:
      typeof startup_timeout_sec === "number" ? Math.ceil(startup_timeout_sec * 1000) : startup_timeout_ms,
    oauth: { ...otherOauth, clientId: client_id, scopes },
  };
}

export function fromCursor({ auth, ...common }: Values): Values {
  if (!auth) return common;
  const { CLIENT_ID, CLIENT_SECRET, ...rest } = table(auth);
  return { ...common, oauth: { ...rest, clientId: CLIENT_ID, clientSecret: CLIENT_SECRET } };
}

/** VS Code adds an entry's PATH to its own. */
export function fromVsCode(entry: Values): Values {
  const { PATH } = table(entry.env);
  return PATH ? { ...entry, env: { ...table(entry.env), PATH: `\${env:PATH}${delimiter}${PATH}` } } : entry;
}

export function fromZed({ source: _source, settings, remote, command, ...common }: Values): Values {
  if (remote) throw new Immovable("it runs on the remote machine of a project");
  if (!command && !common.url && settings) throw new Immovable("it belongs to an extension");
  if (typeof command !== "object") return { ...common, command };
  const { path, ...rest } = table(command);
  return { ...common, ...rest, command: path };
}

export function fromOpenCode({ command, environment, ...common }: Values): Values {
  const [program, ...args] = Array.isArray(command) ? command : [command];
  // Its one time-out is for starting as well, and is often set to a few seconds for that.
  const { timeout, ...rest } = common;
  const isLong = typeof timeout === "number" && timeout > 60_000;
  return { ...(isLong ? common : rest), command: program, args, env: environment, startTimeoutMs: timeout };
}

export function toOpenCode({ command, args, env, ...rest }: Values): Values {
  return { type: "local", command: [command, ...(args as string[])], environment: env, ...rest };
}

export function table(value: unknown): Values {
  return typeof value === "object" && value !== null ? (value as Values) : {};
}

function fromApprovals(serverMode: unknown, tools: Values): Values {
  const modes = Object.entries(tools).map(([tool, settings]): [string, unknown] => {
    const { approval_mode, ...rest } = table(settings);
    if (Object.keys(rest).length > 0) throw new Immovable("one of its tools has settings that the gateway lacks");
    return [tool, approval_mode];
  });
  const all = [...modes, ["*", serverMode] as const];
  if (all.some(([, mode]) => mode && !["auto", "prompt", "approve"].includes(`${mode}`))) {
    throw new Immovable("it has an approval mode that the gateway lacks");
  }
  return {
    confirm: all.filter(([, mode]) => mode === "prompt").map(([tool]) => tool),
    trust: all.some(([, mode]) => mode === "approve"),
  };
}

function localVariable(variable: unknown): unknown {
  if (table(variable).source === "remote") throw new Immovable("it takes a variable from a remote machine");
  return table(variable).name ?? variable;
}
