import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { settlesWithin } from "../time/wait.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { exactValue } from "../wire/exact.ts";
import { Json } from "../wire/json.ts";
import { type IncomingRequest, Peer } from "../wire/peer.ts";
import { IDENTITY, LEGACY_VERSION, UNASKED } from "../wire/protocol.ts";
import { mayBeInexact } from "./numbers.ts";
import { definitionOf, runTool } from "./run.ts";
import type { ToolContext, ToolDeclaration, ToolOrigin } from "./tool.ts";

export const ROOTS_WAIT_MS = 5000;
const SCALAR_TYPES: readonly unknown[] = ["number", "integer", "string"];

/** Serves declared tools over JSON-RPC, so that they get time-outs, progress and cancellation like any upstream. */
export class LocalServer {
  readonly peer: Peer;
  private readonly tools: ReadonlyMap<string, ToolDeclaration>;
  private readonly cleanups = new Set<() => Promise<void>>();
  private hostHasRoots = false;
  private rootUris: string[] | undefined;

  constructor(
    tools: readonly ToolDeclaration[],
    private readonly origin: ToolOrigin,
    send: (message: Json) => undefined,
    /** Parses JSON without changing a number that a double cannot hold. */
    private readonly parseExact: (json: Json) => unknown = exactValue,
  ) {
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.peer = new Peer(send, {
      request: (request) => this.serve(request),
      notification: (method) => {
        if (method === "notifications/roots/list_changed") this.rootUris = undefined;
      },
      invalid: () => true,
    });
  }

  async close(): Promise<void> {
    this.peer.end(new Error("the server is stopping"));
    await Promise.allSettled([...this.cleanups].map(async (cleanup) => cleanup()));
  }

  private async serve(request: IncomingRequest): Promise<Json> {
    const { method, params } = request;
    switch (method) {
      case "initialize":
        this.hostHasRoots = params.get("capabilities")?.get("roots") !== undefined;
        return Json.of({ protocolVersion: LEGACY_VERSION, capabilities: { tools: {} }, serverInfo: IDENTITY });
      case "ping":
        return Json.EMPTY;
      case "tools/list":
        return Json.of({ tools: [...this.tools.values()].map(definitionOf) });
      case "tools/call": {
        const tool = this.tools.get(params.get("name")?.string ?? "");
        if (!tool) throw new RpcError(INVALID_PARAMS, `Unknown tool ${params.get("name")?.text}`);
        const args = this.argumentsOf(tool, params.get("arguments"));
        return Json.of(await runTool(tool, args, this.contextOf(request)));
      }
      default:
        throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
    }
  }

  /** An argument that is declared as a number or a string is parsed as usual, and any other by `parseExact`. */
  private argumentsOf(tool: ToolDeclaration, given: Json | undefined): unknown {
    if (!given || !mayBeInexact(given.text)) return given?.value ?? {};
    const { properties } = definitionOf(tool).inputSchema as { properties?: Record<string, { type?: unknown }> };
    const entries = Object.entries(given.value as object).map(([name, value]) => {
      const json = given.get(name);
      return [name, json && !SCALAR_TYPES.includes(properties?.[name]?.type) ? this.parseExact(json) : value];
    });
    return Object.fromEntries(entries);
  }

  private contextOf({ params, cancellation }: IncomingRequest): ToolContext {
    const progressToken = params.get("_meta")?.get("progressToken");
    let progress = 0;
    return {
      get signal(): AbortSignal {
        return cancellation.signal;
      },
      origin: this.origin,
      scope: this,
      project: async () => projectFrom(await this.roots(), this.origin),
      bounds: params.get("_meta")?.get(UNASKED) && {
        folders: async () => foldersOf(await this.roots()),
        advice: "Run this tool through call, which the user approves.",
      },
      progress: (message) =>
        void this.peer.notify("notifications/progress", Json.object({ progressToken, progress: ++progress, message })),
      onClose: (cleanup) => void this.cleanups.add(cleanup),
    };
  }

  private async roots(): Promise<string[]> {
    if (this.rootUris || !this.hostHasRoots) return this.rootUris ?? [];
    const asking = this.peer.request("roots/list", Json.EMPTY);
    // A refusal or a time-out counts as having no roots.
    const answer = (await settlesWithin(asking, ROOTS_WAIT_MS)) ? await asking.catch(() => undefined) : undefined;
    this.rootUris = (answer?.get("roots")?.items() ?? []).flatMap((root) => root.get("uri")?.string ?? []);
    return this.rootUris;
  }
}

export function foldersOf(rootUris: readonly string[]): string[] {
  return rootUris.filter((uri) => uri.startsWith("file:")).map((uri) => fileURLToPath(uri));
}

export function projectFrom(rootUris: readonly string[], { cwd, env }: ToolOrigin): string {
  const root = rootUris.find((uri) => uri.startsWith("file:"));
  return resolve(cwd, root ? fileURLToPath(root) : env.CLAUDE_PROJECT_DIR || ".");
}
