import type { Deadline } from "../../time/deadline.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import type { Json } from "../../wire/json.ts";
import type { MessageSink } from "../../wire/lines.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import type { Caller } from "../upstream.ts";

/** Carries JSON-RPC messages to a server and back. */
export interface Channel {
  /** `call` is given with requests. A returned promise rejects if that request can no longer be answered. */
  send(message: Json, call?: OpenCall): undefined | Promise<void>;
  /** The handshake has settled on this revision. */
  agreed?(version: string): void;
  /** Whether a request of the wrong era is harmless. Over stdio, some legacy servers exit on one. */
  readonly toleratesProbe?: boolean;
  /** Why a modern server's tool cannot be called over this transport, if it cannot. */
  readonly objectionTo?: (tool: ToolDefinition) => string | undefined;
  /** Evidence for an error message, such as the end of stderr. */
  evidence?(): string;
  close(): Promise<void>;
}

export interface ChannelSink extends MessageSink {
  /** `call` is the request that the message came in answer to, where the transport knows that. */
  message(message: Json, call?: OpenCall): void;
  /** The stream for what the server sends unasked was down. It is open again, or else it has been refused for good. */
  missed(): void;
  closed(cause: Error): void;
}

export type OpenChannel = (sink: ChannelSink) => Channel | Promise<Channel>;

/** A request in flight. */
export interface OpenCall {
  /** The server's id for its task. It is empty while a task has been asked for and is not yet known. */
  taskId?: string;
  /** Ends the wait for the task's next poll. */
  wake?(): void;
  caller: Caller;
  cancellation: Cancellation;
  tool?: ToolDefinition | undefined;
  /** It only asks whether the server is modern, before `initialize` is tried, so a refusal is not worth a new token. */
  isProbe?: boolean;
  isSent?: boolean;
  timer?: Deadline | undefined;
}
