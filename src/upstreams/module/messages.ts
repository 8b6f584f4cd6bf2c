import type { SpawnOptions } from "node:child_process";
import type { MessagePort } from "node:worker_threads";

/** What a module's thread is started with. */
export interface ModuleData {
  file: string;
  /** One shared number: how many prints the gateway has yet to take. */
  unread: Int32Array;
  /** Carries the `Outcome` of each `Command`. */
  outcomes: MessagePort;
  /** One shared number, set to 1 once an outcome is there. */
  finished: Int32Array;
}

export type ToModule = { rpc: string } | { ask: "alive" | "close" };

export type FromModule =
  | { rpc: string }
  | { printed: Uint8Array }
  | { fault: string }
  | { failed: string }
  | { alive: true }
  | { group: number }
  | { run: Command };

/** A program that the module waits for. */
export interface Command {
  file: string;
  args: readonly string[];
  options: SpawnOptions & { input?: string | NodeJS.ArrayBufferView; maxBuffer: number };
}

export interface Outcome {
  pid: number;
  status: number | null;
  signal: NodeJS.Signals | null;
  output: (Uint8Array | null)[];
  /** As plain data, since an `Error` loses its `code` between threads. */
  error?: Partial<NodeJS.ErrnoException>;
}
