import { join, resolve } from "node:path";
import { digestOf } from "../text/digest.ts";
import { takeForwarded } from "./forwarded.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a session comes from. It is made at the edge, and nothing below reads the process's own folder or environment. */
export interface Origin {
  cwd: string;
  env: Environment;
  /** Variables that only the entries which name them may have. */
  forwarded: ReadonlyMap<string, string>;
  /** Who it works for, where one process serves several people. */
  user?: string | undefined;
  /** Set where a user's processes are limited. It throws at the limit, and else counts one until its result is called. */
  countProcess?: (() => () => void) | undefined;
  /** What `~` stands for. */
  userHome: string;
  /** The folder for the config, secrets, tokens, catalogs and logs. */
  home: string;
  /** Tells the user of a problem that fails no request. */
  warn(message: string): void;
}

/** Takes the forwarded variables out of `given.env`, so that no child inherits them. */
export function makeOrigin(given: Omit<Origin, "forwarded" | "home">): Origin {
  return { ...given, cwd: withCapitalDrive(given.cwd), home: homeOf(given), forwarded: takeForwarded(given.env) };
}

export function homeOf(given: Pick<Origin, "env" | "cwd" | "userHome">): string {
  return absolutePath(given.env.MCP_FACADE_HOME || "~/.omp/agent/mcp-facade", given);
}

/** Where one process serves several people, each has a folder of their own in the home. */
export function ownFolder({ home, user }: Pick<Origin, "home" | "user">): string {
  return user === undefined ? home : join(home, "users", digestOf(user));
}

/** A path as the user typed it. */
export function absolutePath(path: string, { cwd, userHome }: Pick<Origin, "cwd" | "userHome">): string {
  return withCapitalDrive(resolve(cwd, expandHome(path, userHome)));
}

/** VS Code and Cursor write `c:\` where a terminal has `C:\`, and folders and configs are told apart by their paths. */
function withCapitalDrive(path: string): string {
  return path[1] === ":" ? path.charAt(0).toUpperCase() + path.slice(1) : path;
}

/** Hosts start servers without a shell, so nobody else expands a leading `~`. */
export function expandHome(path: string, userHome: string): string {
  return path === "~" || path.startsWith("~/") || path.startsWith("~\\") ? userHome + path.slice(1) : path;
}
