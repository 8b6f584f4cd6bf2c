import type { Settings } from "../config/schema.ts";

/** What has been found by reading one npm package. */
export interface KnownServer extends Pick<Settings, "maxConcurrent" | "idleStopMs"> {
  share: "window" | "project" | "user";
  /** The version that was read. */
  read: string;
  /** Why it is shared in this way. It is shown after the word "it". */
  reason: string;
  /** The variable that must hold an absolute path, or the server keeps its data inside its own package. */
  dataPath?: string;
}

/** For a server that loses nothing when it is stopped. */
const idleStopMs = 30 * 60_000;

export const KNOWN_SERVERS: Record<string, KnownServer> = {
  "@modelcontextprotocol/server-brave-search": {
    share: "user",
    read: "0.6.2",
    reason: "only calls an API, and counts requests against a limit that all windows have in common",
  },
  "@modelcontextprotocol/server-github": {
    share: "user",
    idleStopMs,
    read: "2025.4.8",
    reason: "only calls an API, and opens no local file",
  },
  "@modelcontextprotocol/server-slack": {
    share: "user",
    idleStopMs,
    read: "2025.4.25",
    reason: "only calls an API, and opens no local file",
  },
  "@modelcontextprotocol/server-postgres": {
    share: "user",
    idleStopMs,
    read: "0.6.2",
    reason: "runs each query in a read-only transaction of its own",
  },
  "@modelcontextprotocol/server-memory": {
    share: "user",
    maxConcurrent: 1,
    dataPath: "MEMORY_FILE_PATH",
    read: "2026.8.31",
    reason: "rewrites one file with no lock, so calls that overlap lose writes",
  },
  "@notionhq/notion-mcp-server": {
    share: "user",
    idleStopMs,
    read: "2.5.2",
    reason: "only calls an API, and asks for absolute paths to upload",
  },
  "@sentry/mcp-server": { share: "user", idleStopMs, read: "0.36.0", reason: "only calls APIs, and loads no .env" },
  "@stripe/mcp": { share: "user", idleStopMs, read: "0.3.3", reason: "only relays to a remote server" },
  "@supabase/mcp-server-supabase": {
    share: "user",
    read: "0.13.0",
    reason: "only calls an API, and takes its project from its arguments or from each call",
  },
  "@upstash/context7-mcp": {
    share: "user",
    idleStopMs,
    read: "4.7.1",
    reason: "only calls an API, and keeps nothing but a random session id",
  },

  "@brave/brave-search-mcp-server": { share: "project", idleStopMs, read: "2.1.4", reason: "reads the folder's .env" },
  "tavily-mcp": { share: "project", idleStopMs, read: "0.2.22", reason: "reads the folder's .env" },
  "firecrawl-mcp": {
    share: "project",
    idleStopMs,
    read: "3.22.2",
    reason: "reads the folder's .env, and uploads files by relative paths",
  },
  "@eslint/mcp": { share: "project", idleStopMs, read: "0.3.13", reason: "lints with its folder's configuration" },
  "figma-developer-mcp": {
    share: "project",
    idleStopMs,
    read: "0.13.2",
    reason: "reads the folder's .env, and saves images there",
  },

  "@modelcontextprotocol/server-filesystem": {
    share: "window",
    read: "2026.8.31",
    reason: "replaces its allowed folders with its client's roots, so sharing would change what a window may reach",
  },
  "@modelcontextprotocol/server-sequential-thinking": {
    share: "window",
    read: "2026.8.31",
    reason: "keeps one history of thoughts",
  },
  "@playwright/mcp": { share: "window", read: "0.0.88", reason: "has one current tab" },
};
