/** What a module's thread is started with. */
export interface ModuleData {
  file: string;
  /** One shared number: how many prints the gateway has yet to take. */
  unread: Int32Array;
}

export type ToModule = { rpc: string } | { ask: "alive" | "close" };

export type FromModule =
  { rpc: string } | { printed: Uint8Array } | { fault: string } | { failed: string } | { alive: true };
