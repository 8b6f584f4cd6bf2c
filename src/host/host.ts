import { isRecord } from "../text/record.ts";
import type { Host } from "../upstreams/upstream.ts";
import { Cancellation } from "../wire/cancellation.ts";
import { METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import type { Peer } from "../wire/peer.ts";
import { type ClientCapabilities, LOG_LEVELS, QUESTIONS } from "../wire/protocol.ts";

const NO_ROOTS: Json = Json.of({ roots: [] });

/** What is known of the host, and how it is reached between calls. */
export class HostState implements Host {
  readonly cancellation = new Cancellation();
  capabilities: ClientCapabilities = {};
  /** Set by `initialize`, so its absence means the modern era. */
  legacyVersion: string | undefined;
  logLevel: string | undefined;
  /** The last answer to `roots/list`. */
  roots: Promise<Json> | undefined;

  constructor(readonly peer: Peer) {}

  notify(method: string, params: Json): void {
    // A modern host hears only what belongs to a request of its own.
    if (this.legacyVersion) this.relay(method, params, this.logLevel);
  }

  /** With no call open there is nobody to ask, and only roots can be answered. */
  async ask(method: string, params: Json): Promise<Json> {
    requireCapability(this.capabilities, method, params);
    if (method !== "roots/list") throw new RpcError(METHOD_NOT_FOUND, `${method} can be relayed only during a call.`);
    if (this.legacyVersion) {
      this.roots ??= this.peer.request(method, params).catch((error) => {
        this.roots = undefined;
        throw error;
      });
    }
    return this.roots ?? NO_ROOTS;
  }

  /** Passes an upstream's notification on, unless it is a log message below `logLevel`. */
  relay(method: string, params: Json, logLevel: string | undefined): void {
    const level = method === "notifications/message" && logLevel ? params.get("level")?.string : undefined;
    if (level !== undefined && LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel ?? "")) return;
    this.peer.notify(method, params);
  }
}

/** What upstreams are offered: all that the host offers, except tasks, which the gateway doesn't relay. */
export function offeredCapabilities(declared: Json | undefined): ClientCapabilities {
  const capabilities = declared?.value;
  if (!isRecord(capabilities)) return {};
  delete capabilities.tasks;
  if (isRecord(capabilities.extensions)) delete capabilities.extensions["io.modelcontextprotocol/tasks"];
  return capabilities;
}

/** Refuses at once what the host never offered, so that no server waits for an answer that cannot come. */
export function requireCapability(capabilities: ClientCapabilities, method: string, params: Json): void {
  const needed = QUESTIONS.get(method);
  const offered = needed && capabilities[needed];
  if (!offered) throw new RpcError(METHOD_NOT_FOUND, `The host does not support ${method}.`);
  if (needed !== "elicitation") return;
  const mode = params.get("mode")?.string ?? "form";
  // An empty capability means forms, from before there were modes.
  if (!(mode in offered) && (mode !== "form" || "url" in offered)) {
    throw new RpcError(METHOD_NOT_FOUND, `The host does not support elicitation in ${mode} mode.`);
  }
}
