import type { JsonNode } from "./jsonc.ts";
import type { Settings } from "./schema.ts";

/** A config file after validation, with every default filled in. */
export interface Config {
  /** Absent when there is no config file at all. */
  file?: string;
  /** The enabled, valid entries, in the file's order. */
  servers: ServerConfig[];
  /** Entries that a mistake has disabled. Each problem reads `file:line: cause`. */
  broken: { name: string; problem: string; profiles?: string[] }[];
  /** Names of the entries with `"disabled": true`. */
  disabled: string[];
  /** Servers that the project keeps from being served. */
  withheld: Withheld[];
  warnings: string[];
  /** `$defaults` as written. */
  defaults?: Settings;
  /** The project's file, if one has been applied. */
  project?: string;
  /** Settings of the built-in `facade` server. */
  facade: ServerSettings;
  /** Those that `$profiles` declares. */
  profiles?: Map<string, Profile>;
  /** `$serve` as written. Only `serve` reads it. */
  serve?: JsonNode;
  /** Set if an entry may be this gateway itself, so that the file can mean something else in another window. */
  dependsOnOrigin?: boolean;
  /** The profile that has been applied. */
  profile?: string;
}

export interface Withheld {
  name: string;
  state: "untrusted" | "hidden" | "disabled";
  /** Why, and what to do, in words that follow the server's name. */
  reason: string;
  profiles?: string[];
}

export interface Profile {
  used: string[];
  rules: Rules[];
  /** A mistake in it, which keeps it from being served. */
  problem?: string;
}

/** The settings that can only take tools away. */
export interface Rules {
  allow?: string[];
  deny?: string[];
  confirm?: string[];
  readOnly?: boolean;
}

export interface ServerConfig extends ServerSettings {
  name: string;
  /** As written: variables are not expanded yet. */
  upstream: UpstreamConfig;
  /** The config that it is in, if there is one. */
  file?: string | undefined;
  /** The config file's folder, where relative paths start. */
  baseDir: string;
  /** The profiles that it is in. Absent means all. */
  profiles?: string[];
  /** The version of its command's npm package that is installed in the home, and run directly. */
  pin?: string;
  /** Those of the config's warnings that are about this entry. */
  warnings?: string[];
}

export interface ServerSettings {
  used: string[];
  compress: boolean;
  description?: string;
  startTimeoutMs: number;
  callTimeoutMs: number;
  idleStopMs?: number;
  /** Absent allows every tool; an empty list allows none. */
  allow?: string[];
  /** The `allow` lists of a profile or a project. A tool has to match each of them too. */
  alsoAllow?: string[][];
  deny: string[];
  confirm: string[];
  readOnly: boolean;
  readTools: string[];
  maxResultChars?: number;
  /** Which sessions use one process. By default each has its own. */
  share?: "project" | "user" | "everyone" | undefined;
  onChange?: "hold";
  maxConcurrent?: number;
  lingerMs?: number;
  /** The globs that may be meant for other servers, as those of `$defaults` or a profile are. */
  inherited?: string[];
}

export type UpstreamConfig = StdioConfig | HttpConfig | BuiltinConfig | ModuleConfig;

/** What every upstream that runs as a child process takes. */
export interface ProcessConfig {
  cwd?: string;
  env?: Record<string, string>;
  envFrom?: string;
  inheritEnv?: boolean | "nonsecret" | string[];
}

export interface StdioConfig extends ProcessConfig {
  command: string;
  args?: string[];
}

export interface HttpConfig {
  url: string;
  headers?: Record<string, string>;
  credentialId?: string;
  oauth?: {
    clientId?: string;
    clientSecret?: string;
    scope?: string;
    callbackPort?: number;
    resource?: string | false;
    params?: Record<string, string>;
  };
  transport?: "http" | "sse";
}

export interface BuiltinConfig {
  builtin: "toolbox";
  languageServers?: LanguageServers;
}

/** By language. An entry for one of the toolbox's own languages changes it, and any other adds one. */
export type LanguageServers = Record<string, LanguageServerConfig>;

export interface LanguageServerConfig {
  command?: string;
  args?: string[];
  extensions?: string[];
  roots?: string[];
  settings?: Record<string, unknown>;
  initializationOptions?: Record<string, unknown>;
}

export interface ModuleConfig extends ProcessConfig {
  module: string;
}
