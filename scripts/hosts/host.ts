/** A tool of the gateway's, as the model calls it. */
export interface ToolCall {
  tool: string;
  args: Record<string, unknown>;
}

/** What one request to the model holds. */
export interface Turn {
  /** The gateway's tools, without the host's prefix. */
  tools: string[];
  /** Those that the host only names, and keeps behind a tool search of its own. */
  deferred: string[];
  /** The results of all calls so far, as text. */
  results: string[];
}

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** A gateway under `serve`. */
export interface Remote {
  url: string;
  token: string;
}

export interface Setting {
  /** The node_modules folder that the host is installed in. */
  modules: string;
  home: string;
  modelOrigin: string;
  gateway: Program | Remote;
}

/** One host: how it is started, and the dialect of its model's API. */
export interface Host {
  package: string;
  /** Writes its settings, and returns the program that runs one prompt to the end. */
  prepare(setting: Setting): Program;
  modelPath: string;
  readTurn(body: unknown): Turn;
  /** The events of the model's answer: a call, or with none its last words. */
  answer(id: string, call: ToolCall | undefined): ModelEvent[];
}

export interface ModelEvent {
  type: string;
  [key: string]: unknown;
}
