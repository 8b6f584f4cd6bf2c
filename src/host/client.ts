import type { Client } from "../pool/borrower.ts";
import { isRecord } from "../text/record.ts";
import type { Backpressure } from "../wire/backpressure.ts";
import { METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { Peer } from "../wire/peer.ts";
import { type ClientCapabilities, LOG_LEVELS, QUESTIONS, RELAYED_EXTENSIONS } from "../wire/protocol.ts";

/** Past the point where servers that serve only this host are made to wait. */
const MAX_QUEUED_NEWS_BYTES = 16 * 1024 * 1024;
const MARK_HONOURED_SINCE = "2.1.199";
const NO_ROOTS: Json = Json.of({ roots: [] });

/** What one session knows of its host, and how that is reached. The peer's context is the id of the host's request. */
export class HostClient implements Client {
  /** Replaced, never changed, so that a server can tell when it is offered something new. */
  capabilities: ClientCapabilities = {};
  /** Set by `initialize`, so its absence means the modern era. */
  legacyVersion: string | undefined;
  logLevel: string | undefined;
  knownRoots: Json | undefined;
  /** Whether a legacy host has declared tasks. */
  hasTasks = false;
  /** Its `clientInfo`. */
  info: Json | undefined;
  /** The tools that it was last listed with the mark that a person must approve each call. */
  markedTools: string[] = [];
  private queuedNews = 0;
  private askedRoots: Promise<Json> | undefined;

  constructor(
    readonly peer: Peer<Json>,
    readonly backpressure: Backpressure,
  ) {}

  /** Whether the host itself asks the user before each call of a listed tool. Other hosts ignore the mark. */
  asksAbout(tool: string): boolean {
    if (!this.markedTools.includes(tool) || this.info?.get("name")?.string !== "claude-code") return false;
    const version = /^\d+\.\d+\.\d+/.exec(this.info.get("version")?.string ?? "")?.[0] ?? "";
    return version.localeCompare(MARK_HONOURED_SINCE, "en", { numeric: true }) >= 0;
  }

  notify(method: string, params: Json): void {
    // A modern host hears only what belongs to a request of its own.
    if (this.legacyVersion) this.relay(method, params, this.logLevel);
  }

  /** A modern host cannot be asked between calls, so its last answer has to do. */
  async roots(): Promise<Json> {
    requireCapability(this.capabilities, "roots/list", Json.EMPTY);
    if (!this.legacyVersion) return this.knownRoots ?? NO_ROOTS;
    this.askedRoots ??= this.peer.request("roots/list", Json.EMPTY);
    const asked = this.askedRoots;
    const answer = await asked.catch((error) => {
      this.forgetRoots();
      throw error;
    });
    if (asked === this.askedRoots) this.knownRoots = answer;
    return answer;
  }

  forgetRoots(): void {
    this.knownRoots = this.askedRoots = undefined;
  }

  /** Passes an upstream's notification on, unless it is a log message below `logLevel`. */
  relay(method: string, params: Json, logLevel: string | undefined, request?: Json): void {
    const level = method === "notifications/message" && logLevel ? params.get("level")?.string : undefined;
    if (level !== undefined && LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel ?? "")) return;
    this.tell(method, params, request);
  }

  /** Sends news that a backed-up host can do without. A server that other sessions use goes on sending it. */
  tell(method: string, params: Json, request?: Json): void {
    this.queuedNews = this.backpressure.isCongested ? this.queuedNews + params.size : 0;
    if (this.queuedNews < MAX_QUEUED_NEWS_BYTES || method.endsWith("/list_changed"))
      this.peer.notify(method, params, request);
  }
}

/** What upstreams are offered: all that the host offers, except what the gateway doesn't relay. */
export function offeredCapabilities(declared: Json | undefined, hasLegacyTasks = false): ClientCapabilities {
  const capabilities = declared?.value;
  if (!isRecord(capabilities)) return {};
  // A list of the host's tasks would show one server those of the others.
  if (hasLegacyTasks && isRecord(capabilities.tasks) && capabilities.tasks.requests) delete capabilities.tasks.list;
  else delete capabilities.tasks;
  const extensions = Object.entries(capabilities.extensions ?? {}).filter(([id]) => RELAYED_EXTENSIONS.includes(id));
  if (extensions.length > 0) capabilities.extensions = Object.fromEntries(extensions);
  else delete capabilities.extensions;
  // Hosts from before there were extensions name the protocol's own ones here.
  const experimental = isRecord(capabilities.experimental) ? capabilities.experimental : {};
  for (const id of Object.keys(experimental)) {
    if (id.startsWith("io.modelcontextprotocol/")) delete experimental[id];
  }
  return capabilities;
}

/** Refuses at once what the host never offered, so that no server waits for an answer that cannot come. */
export function requireCapability(capabilities: ClientCapabilities, method: string, params: Json): void {
  const needed = method.startsWith("tasks/") ? "tasks" : QUESTIONS.get(method);
  const offered = needed && capabilities[needed];
  if (!offered) throw new RpcError(METHOD_NOT_FOUND, `The host does not support ${method}.`);
  if (needed !== "elicitation") return;
  const mode = params.get("mode")?.string ?? "form";
  // An empty capability means forms, from before there were modes.
  if (!(mode in offered) && (mode !== "form" || "url" in offered)) {
    throw new RpcError(METHOD_NOT_FOUND, `The host does not support elicitation in ${mode} mode.`);
  }
}
