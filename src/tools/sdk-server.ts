import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import { settlesWithin } from "../time/wait.ts";
import { IDENTITY } from "../wire/protocol.ts";
import { definitionOf, passThroughSchema, runTool } from "./run.ts";
import { foldersOf, projectFrom, ROOTS_WAIT_MS } from "./server.ts";
import type { ToolContext, ToolDeclaration, ToolOrigin } from "./tool.ts";

type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** Declared tools on the SDK's server. They are listed and checked by our code, as they are in the gateway. */
export class SdkServer extends McpServer {
  private readonly cleanups = new Set<() => Promise<void>>();
  private cleaned: Promise<unknown> | undefined;

  constructor(
    name: string,
    tools: readonly ToolDeclaration[],
    private readonly origin: ToolOrigin,
    private readonly project: string | undefined,
    private readonly readsOutside: boolean,
  ) {
    super({ name, version: IDENTITY.version });
    for (const tool of tools) {
      const { description, annotations } = tool;
      const inputSchema = passThroughSchema(definitionOf(tool).inputSchema);
      this.registerTool(tool.name, { description, annotations, inputSchema }, (args, extra) =>
        runTool(tool, args, this.contextOf(tool, extra)),
      );
    }
  }

  /** Also cleans up when the transport closes, since a client may never close the server. */
  override connect(transport: Transport): Promise<void> {
    const { onclose } = transport;
    transport.onclose = (): void => {
      onclose?.();
      this.cleanUp();
    };
    return super.connect(transport);
  }

  override async close(): Promise<void> {
    await super.close();
    this.cleanUp();
    await this.cleaned;
  }

  private cleanUp(): void {
    this.cleaned = Promise.allSettled([this.cleaned, ...[...this.cleanups].map(async (cleanup) => cleanup())]);
    this.cleanups.clear();
  }

  private contextOf(tool: ToolDeclaration, { signal, _meta, sendNotification }: Extra): ToolContext {
    const progressToken = _meta?.progressToken;
    let progress = 0;
    // Some clients run whatever is annotated read-only without asking, and nothing tells whether this one has asked.
    const bounds = {
      folders: async (): Promise<string[]> => foldersOf(await this.rootUris()),
      advice: "The program that made this server can allow it with readsOutside.",
    };
    return {
      signal,
      origin: this.origin,
      scope: this,
      project: async () => this.project || projectFrom(await this.rootUris(), this.origin),
      bounds: tool.annotations?.readOnlyHint && !this.readsOutside ? bounds : undefined,
      progress(message) {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        // Sending fails only once the client is gone, and then the signal is aborted.
        sendNotification({ method: "notifications/progress", params }).catch(() => {});
      },
      onClose: (cleanup) => void this.cleanups.add(cleanup),
    };
  }

  private async rootUris(): Promise<string[]> {
    if (!this.server.getClientCapabilities()?.roots) return [];
    // A refusal or a time-out counts as having no roots.
    const asking = this.server.listRoots().catch(() => undefined);
    const answer = (await settlesWithin(asking, ROOTS_WAIT_MS)) ? await asking : undefined;
    return answer?.roots.map((root) => root.uri) ?? [];
  }
}
