import { delimiter } from "node:path";
import type { Values } from "./files/document.ts";
import { CannotMoveError } from "./template.ts";

// Unknown keys are passed on. If `translate` does not know one either, the server stays in its host.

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
  if (required)
    throw new CannotMoveError('it is "required" at start-up, and the gateway starts it only when it is needed');
  const { client_id, ...otherOauth } = asValues(oauth);
  const bearer = bearer_token_env_var ? [["Authorization", "Bearer ", bearer_token_env_var]] : [];
  return {
    ...common,
    ...fromApprovals(default_tools_approval_mode, asValues(tools)),
    headers: http_headers,
    variableHeaders: [
      ...Object.entries(asValues(env_http_headers)).map(([header, name]) => [header, "", name]),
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
  const { CLIENT_ID, CLIENT_SECRET, ...rest } = asValues(auth);
  return { ...common, oauth: { ...rest, clientId: CLIENT_ID, clientSecret: CLIENT_SECRET } };
}

/** VS Code adds an entry's PATH to its own, in whatever case the name is written. */
export function fromVsCode(entry: Values): Values {
  const [key, folders] = Object.entries(asValues(entry.env)).find(([name]) => name.toUpperCase() === "PATH") ?? [];
  if (!key || !folders) return entry;
  const { [key]: _written, ...others } = asValues(entry.env);
  return { ...entry, env: { ...others, PATH: `\${env:PATH}${delimiter}${folders}` } };
}

export function fromZed({ source: _source, settings, remote, command, ...common }: Values): Values {
  if (remote) throw new CannotMoveError("it runs on the remote machine of a project");
  if (!command && !common.url && settings) throw new CannotMoveError("it belongs to an extension");
  if (typeof command !== "object") return { ...common, command };
  const { path, ...rest } = asValues(command);
  return { ...common, ...rest, command: path };
}

export function fromOpenCode({ command, environment, ...common }: Values): Values {
  const [program, ...args] = Array.isArray(command) ? command : [command];
  // OpenCode has one time-out for the start and for calls. A short one is meant for the start, so only a long one is
  // kept for calls.
  const { timeout, ...rest } = common;
  const isLong = typeof timeout === "number" && timeout > 60_000;
  return { ...(isLong ? common : rest), command: program, args, env: environment, startTimeoutMs: timeout };
}

export function toOpenCode({ command, args, env, ...rest }: Values): Values {
  return { type: "local", command: [command, ...(args as string[])], environment: env, ...rest };
}

export function asValues(value: unknown): Values {
  return typeof value === "object" && value !== null ? (value as Values) : {};
}

function fromApprovals(serverMode: unknown, tools: Values): Values {
  const modes = Object.entries(tools).map(([tool, settings]): [string, unknown] => {
    const { approval_mode, ...rest } = asValues(settings);
    if (Object.keys(rest).length > 0) throw new CannotMoveError("one of its tools has settings that the gateway lacks");
    return [tool, approval_mode];
  });
  const all = [...modes, ["*", serverMode] as const];
  if (all.some(([, mode]) => mode && !["auto", "prompt", "approve"].includes(`${mode}`))) {
    throw new CannotMoveError("it has an approval mode that the gateway lacks");
  }
  return { confirm: all.filter(([, mode]) => mode === "prompt").map(([tool]) => tool) };
}

function localVariable(variable: unknown): unknown {
  if (asValues(variable).source === "remote") throw new CannotMoveError("it takes a variable from a remote machine");
  return asValues(variable).name ?? variable;
}
