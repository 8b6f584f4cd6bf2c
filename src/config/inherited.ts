import { existsSync, realpathSync } from "node:fs";
import { delimiter } from "node:path";
import { digestOf } from "../text/digest.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { caseless } from "./caseless.ts";
import { isInSafeBase } from "./environment.ts";
import type { Environment } from "./origin.ts";

/** What an environment adds to a server that inherits all of it. */
export interface Inherited {
  /** A digest of the variables that may be credentials. */
  credentials: string;
  /** A fingerprint of each of the others, by `$NAME`. */
  others: Record<string, string>;
}

/** Variables that shells, terminals and hosts set to say which window this is. */
const PER_TERMINAL =
  /^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|COLORTERM|COLORFGBG|WINDOWID|STY|GPG_TTY|INIT_CWD|JOURNAL_STREAM|INVOCATION_ID|SECURITYSESSIONID|CLAUDECODE|GIT_EDITOR|SSH_(CLIENT|CONNECTION|TTY)|AI_AGENT|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID|MESSAGING_\w+|LAUNCHED_BY_SESSION_IDS|CHILD_NOTES_DIR)|CODEX_THREAD_ID|OMC_SESSION_ID|XDG_SESSION_ID|(TERM|TMUX|ZELLIJ|ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|WT|VSCODE|DIRENV|STARSHIP|ATUIN|FNM_MULTISHELL|MCP_FACADE|XPC|npm_(package|lifecycle))(_\w+)?|__CF\w+)$/;

/** Coarser than what decides on masking, which would cost every start a millisecond. */
const CREDENTIAL_NAME = /key|auth|token|secret|pass|pwd|pat$|credential|cookie|private/i;

/** Claude Code sets these for every server. If they counted, no catalog fetched at a terminal would serve it. */
const SET_BY_HOST =
  /^(COREPACK_ENABLE_AUTO_PIN|NoDefaultCurrentDirectoryInExePath|CLAUDE_CODE_PERSONS_COREDUMP_FILTER)$/;

const known = new WeakMap<Environment, Inherited>();

/** Folders that a host puts on `PATH` for one of its own sessions. */
const PER_WINDOW_FOLDER = /codex-arg0|[\\/]@openai[\\/]codex/;
const shared = new WeakMap<Environment, Map<string | undefined, Environment>>();

/** The environment for a server that windows share, which says nothing of the one that happened to start it. */
export function withoutWindow(env: Environment, project: string | undefined): Environment {
  const byProject = shared.get(env) ?? new Map<string | undefined, Environment>();
  const common =
    byProject.get(project) ??
    caseless({
      ...Object.fromEntries(
        Object.entries(env).flatMap(([name, value = ""]) =>
          PER_TERMINAL.test(name) ? [] : [[name, /^path$/i.test(name) ? commonPath(value) : value]],
        ),
      ),
      CLAUDE_PROJECT_DIR: project && (env.CLAUDE_PROJECT_DIR || project),
    });
  shared.set(env, byProject.set(project, common));
  return common;
}

function commonPath(path: string): string {
  // fnm gives each terminal a link of its own to the Node in use.
  const resolved = (folder: string): string =>
    folder.includes("fnm_multishells") && existsSync(folder) ? realpathSync(folder) : folder;
  return [
    ...new Set(
      path
        .split(delimiter)
        .filter((folder) => !PER_WINDOW_FOLDER.test(folder))
        .map(resolved),
    ),
  ].join(delimiter);
}

export function inheritedFrom(env: Environment): Inherited {
  let inherited = known.get(env);
  if (inherited) return inherited;
  const credentials: string[] = [];
  const others: Record<string, string> = {};
  for (const name of Object.keys(env).sort()) {
    const value = env[name];
    if (value === undefined || PER_TERMINAL.test(name) || SET_BY_HOST.test(name) || isInSafeBase(name)) continue;
    if (CREDENTIAL_NAME.test(name) || value.includes("@")) credentials.push(name, value);
    else others[`$${name}`] = fingerprint(value);
  }
  inherited = { credentials: digestOf(credentials), others };
  known.set(env, inherited);
  return inherited;
}
