import type { Host, ModelEvent, Program, ToolCall } from "../host.ts";

export interface ServerCall extends ToolCall {
  server: string;
}

/** What the model wants of one server. It knows the words, and learns the tools' names only from the host. */
export interface Need {
  server: string;
  query: string;
  tools: string[];
}

/** One answer of the model's: calls side by side, or the use of a tool of the host's own. */
export type Step = ServerCall[] | { name: string; input: unknown };

/** A scripted model. It yields its steps, and gets the text of each one's results. */
export type Script<Result = void> = Generator<Step, Result, string>;

/** A host with its default model, run on the user's own settings. */
export interface Driver {
  /** As `import --host` takes it. */
  id: string;
  host: Host;
  /** The user's files, relative to the home, for these servers and rules about `server/tool`. */
  files(servers: Record<string, Program>, rules?: { allow: string[]; ask: string[] }): Record<string, string>;
  /** It waits for the servers, as they are up by the time that a person has typed a prompt. */
  program(modules: string, modelOrigin: string, servers: string[], approvesAll: boolean): Program;
  /** All that the model reads in a request. */
  textOf(body: unknown): string;
  /** Whether the text of a request holds a tool's definition. */
  defines(request: string, call: ServerCall): boolean;
  lastResults(body: unknown): string;
  answer(id: string, step: Step | undefined): ModelEvent[];
  /** Loads these tools with the host's own search. `under` is the server that lists them, if it is not their own. */
  search(needs: Need[], under?: string): Script;
}
