// What the gateway and the thread that runs a script tell each other. A script's data crosses as JSON text.

export const LIMITS = {
  computeMs: 10_000,
  memoryBytes: 256 * 1024 * 1024,
  codeChars: 1_000_000,
  calls: 1000,
  callsAtOnce: 8,
  /** Of the arguments of calls that wait for their turn. */
  queuedChars: 64 * 1024 * 1024,
  resultBytes: 64 * 1024 * 1024,
  /** A larger result is also stored. */
  storedBytes: 4 * 1024 * 1024,
  logChars: 10_000,
  returnedChars: 32 * 1024 * 1024,
  scriptsAtOnce: 4,
};

/** How long a script may compute once it has been given this much, since its rows are parsed as it reads them. */
export function computeMsFor(resultBytes: number): number {
  return LIMITS.computeMs + 1000 * Math.floor(Math.min(resultBytes, LIMITS.resultBytes) / 1024 / 1024);
}

/** `input` is the array of the arguments that the script gave. */
export interface Request {
  type: "call" | "discover";
  id: number;
  input: string;
}

export interface Outcome {
  /** The content of a result with what it returned: a string as it is, anything else as JSON. */
  content: Uint8Array;
  /** The errors of calls that it never looked at, or that came after its return. */
  unseen: string[];
}

export type FromScript =
  | Request
  | { type: "log"; text: string }
  /** The engine's WebAssembly module. */
  | { type: "compiled"; engine: object }
  /** It has dealt with one message, or with its start, and waits. */
  | { type: "idle" }
  /** The last message about a script. If the thread `isReusable`, it takes the code of another. */
  | { type: "returned"; outcome: Outcome; isReusable: boolean }
  | { type: "failed"; cause: string };

/** The answer to a request: the JSON of a value if it is `ok`, else of an error's message. */
export interface Reply {
  id: number;
  ok: boolean;
  text: string | Uint8Array;
}
