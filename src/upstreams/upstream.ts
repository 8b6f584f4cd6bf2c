import type { ServerSettings } from "../config/types.ts";
import type { StderrLog } from "../home/logs.ts";
import type { Backpressure } from "../wire/backpressure.ts";
import type { Cancellation } from "../wire/cancellation.ts";
import type { Json } from "../wire/json.ts";
import type { ClientCapabilities, Era, ServerCapabilities, ToolDefinition } from "../wire/protocol.ts";
import type { Launch } from "./launch.ts";

/**
 * A live connection to one server, whatever its transport or era. Methods are those of the legacy era:
 * a modern server's `input_required` and `subscriptions/listen` are dealt with behind this contract. So are tasks:
 * a call with a `task` lets the server make one, and still resolves to the tool's own result.
 */
export interface Upstream {
  readonly profile: Profile;
  /** Set where the server outlives this connection. While it stays the same, so does the server's state. */
  readonly stateId?: string;
  /** Whether another window had started the server already, and so has stored its catalog. */
  readonly wasRunning?: boolean;
  /** Rejects with an RpcError if the server answered with one. `tool` is the definition of the tool being called. */
  request(method: string, params: Json, caller: Caller, tool?: ToolDefinition): Promise<Json>;
  /** Why a tool that the server lists must not be called, if it must not. */
  readonly objectionTo?: ((tool: ToolDefinition) => string | undefined) | undefined;
  rootsChanged(): void;
  setLogLevel(level: string | undefined): void;
  close(): Promise<void>;
}

/** What a server says about itself when it connects. */
export interface Profile {
  era: Era;
  capabilities: ServerCapabilities;
  instructions?: string;
  /** Of the server's own program. */
  version?: string | undefined;
}

/** Whoever waits for a request. All that must travel from an upstream towards the host goes through here. */
export interface Caller {
  /** The session that it belongs to. The pool's own requests, such as catalog fetches, have none. */
  readonly session: object | undefined;
  readonly cancellation: Cancellation;
  readonly capabilities: ClientCapabilities;
  /** The log level that the host has asked for. */
  readonly logLevel?: string | undefined;
  /** What it gets without asking: in the legacy era everything, in the modern one nothing. */
  readonly defaultLogLevel?: string | undefined;
  /** The `_meta` of the host's request, without the keys that concern only that connection. */
  readonly meta?: Json | undefined;
  /** Who gets the result, where that is not a model, whose context would have to hold it. */
  readonly reader?: "script" | "user" | undefined;
  /** Set where the host takes a task in place of the result: the `task` of a legacy call. */
  readonly task?: Json | undefined;
  /** Whether the host speaks revision 2026-07-28. */
  readonly isModern?: boolean | undefined;
  /** Set while a modern host has been sent a question, and has yet to retry its request. */
  readonly isParked?: boolean | undefined;
  /** Progress, log messages and the like. */
  notify(method: string, params: Json): void;
  /** Elicitation, sampling or roots. Rejects at once if it cannot be asked. */
  ask(method: string, params: Json, cancellation: Cancellation, key?: string): Promise<Json>;
}

export interface ConnectContext {
  launch: Launch;
  /** Read when they are needed, since the config may have been reloaded. They are the caller's, if one is given. */
  settings(caller?: Caller): ServerSettings;
  /** Sends the connection's own requests, and takes what the server sends outside any call. */
  idleCaller: Caller;
  backpressure: Backpressure;
  /** The era that the server spoke last time. */
  knownEra: Era | undefined;
  /** Cancelled when the connection is no longer wanted. */
  cancellation: Cancellation;
  /** To be added to as they become known, so that they are masked wherever they turn up. */
  secrets: Set<string>;
  /** Where the stderr of a new process goes. */
  watchStderr(): StderrLog;
  /** List changes and resource updates. */
  notification(method: string, params: Json): void;
  /** Resource updates may have been lost, and the subscriptions with them. */
  missedUpdates(): void;
  /** The server has asked for roots, and gets this answer. */
  askedForRoots(answer: Promise<Json>): void;
  /** The server has asked a question that could be for either of two sessions. */
  askedAmbiguously(): void;
  processStarted(pid: number): void;
  /** The connection has ended by itself. */
  lost(cause: Error): void;
}

/** The request certainly did not run. After any other failure, its outcome is unknown. */
export class NotRunError extends Error {}

/** Its user already has as many processes as they may. */
export class OverLimitError extends NotRunError {}

/** The server no longer knows the session, so the request may be sent again on a new one. */
export class SessionLostError extends NotRunError {
  /** Why, in words that follow the server's name. */
  ending = "forgot its session";
}

/** The session is gone, and the request may have run before that. The message says that its state is lost. */
export class StateLostError extends Error {}

/** Only the user can mend this, and may do so at any moment, so it causes no back-off. */
export class CredentialError extends NotRunError {}

/** The server wants an OAuth login. A failed start or request has it among its causes. */
export class LoginRequiredError extends CredentialError {}
