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
  /** Whether the server keeps nothing between requests, and so cannot ask questions the legacy way. */
  readonly stateless?: boolean;
  /** Evidence for an error message, such as the end of stderr. */
  evidence?(): string;
  close(): Promise<void>;
}

export interface ChannelSink extends MessageSink {
  /** `call` is the request that the message came in answer to, where the transport knows that. */
  message(message: Json, call?: OpenCall): void;
  closed(cause: Error): void;
}

export type OpenChannel = (sink: ChannelSink) => Channel | Promise<Channel>;

/** A request in flight. */
export interface OpenCall {
  caller: Caller;
  cancellation: Cancellation;
  tool?: ToolDefinition | undefined;
  timer?: Deadline | undefined;
}
