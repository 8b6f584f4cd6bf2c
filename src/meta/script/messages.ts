// What the gateway and the thread that runs a script tell each other. All data crosses as JSON text.

export const LIMITS = {
  computeMs: 10_000,
  memoryBytes: 256 * 1024 * 1024,
  codeChars: 1_000_000,
  calls: 1000,
  callsAtOnce: 8,
  /** Of the arguments of calls that wait for their turn. */
  queuedChars: 64 * 1024 * 1024,
  logChars: 10_000,
  returnedChars: 32 * 1024 * 1024,
  scriptsAtOnce: 4,
};

/** `input` is the array of the arguments that the script gave. */
export interface Request {
  type: "call" | "discover";
  id: number;
  input: string;
}

export type FromScript =
  | Request
  | { type: "log"; text: string }
  /** It has dealt with one message, or with its start, and waits. */
  | { type: "idle" }
  | { type: "returned"; text: string | undefined }
  | { type: "failed"; cause: string };

/** The answer to a request: JSON if it is `ok`, else an error's message. */
export interface Reply {
  id: number;
  ok: boolean;
  text: string;
}
