import { buildStamp } from "../../cache/derived.ts";
import type { ServerSettings } from "../../config/types.ts";
import { fingerprint } from "../../text/fingerprint.ts";
import { messageOf } from "../../text/message.ts";
import { RpcError } from "../../wire/errors.ts";
import type { Launch } from "../launch.ts";
import { NotRunError, type Profile, SessionLostError } from "../upstream.ts";

// A window has one socket to the broker for each shared server. After `OPEN`, the broker acts on it as that server
// would in the legacy era, whichever era the server really speaks.

export const OPEN = "facade/open";
/** The window's settings for the server have changed. */
export const SETTINGS = "facade/settings";
export const WARNING = "facade/warning";

export interface OpenParams {
  launch: Omit<Launch, "origin"> & { origin: Omit<Launch["origin"], "forwarded" | "warn"> };
  forwarded: [string, string][];
  settings: ServerSettings;
  restart: boolean;
  window: number;
}

export interface OpenResult {
  profile: Profile;
  stateId: string;
  wasRunning: boolean;
  /** All that the broker masks for this server, which the window must mask too. */
  secrets: string[];
}

/** A code outside those that JSON-RPC and MCP assign, for a failure that is not the server's own answer. */
const BROKER_ERROR = -31_777;

/** A broker has no streams, so it says why it cannot start by exiting with one of these codes. */
export const START_FAILURES: readonly { exitCode: number; errors: string[]; cause: string }[] = [
  { exitCode: 70, errors: ["ENOSPC", "EDQUOT"], cause: "the disk is full" },
  { exitCode: 71, errors: ["EACCES", "EPERM", "EROFS"], cause: "it may not make its socket or write to the home" },
];

/** The kind that the brokers of this build are published under. */
export function brokerKind(): string {
  return `broker-${fingerprint(buildStamp())}`;
}

export function packError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  const data = {
    isNotRun: error instanceof NotRunError,
    ending: error instanceof SessionLostError ? error.ending : undefined,
  };
  return new RpcError(BROKER_ERROR, messageOf(error)).with({ data });
}

export function unpackError(error: unknown): unknown {
  if (!(error instanceof RpcError) || error.code !== BROKER_ERROR) return error;
  const data = error.body.get("data");
  const ending = data?.get("ending")?.string;
  if (ending) return Object.assign(new SessionLostError(error.message), { ending });
  return data?.get("isNotRun")?.text === "true" ? new NotRunError(error.message) : new Error(error.message);
}
