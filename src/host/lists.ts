import { LIST_NAMES, type ListName } from "../cache/catalog.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { LeftOut } from "../gateway/gather.ts";
import { requiresUser } from "../gateway/policy.ts";
import { gatherListed, toolListing } from "../meta/listing.ts";
import { LISTS } from "../pool/catalog/fetch.ts";
import { DIGITS, toolsResult } from "../schema/integers.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";
import { type ListKind, showsViews, type ToolDefinition } from "../wire/protocol.ts";
import type { HostClient } from "./client.ts";

/** Hosts give up on a list after 5 to 30 s. With one upstream there is nothing else to offer, so it gets longer. */
const WAIT_MS = 4000;
const SINGLE_WAIT_MS = 25_000;
const COALESCE_MS = 50;

const CONTENTS: Record<ListName, (gateway: Gateway, client: HostClient) => unknown[]> = {
  tools: (gateway, client) => (client.hasTasks ? toolListing(gateway).map(asTaskTool) : toolListing(gateway)),
  prompts: ({ servers }) =>
    servers.flatMap(
      (server) => server.prompts?.entries.map(({ item, listedName }) => ({ ...item, name: listedName })) ?? [],
    ),
  resources: ({ resources }) => resources.list(),
  resourceTemplates: ({ resources }) => resources.templates(),
  skills: ({ resources }) => resources.skills(),
};

/** `call` may lead to any tool, and so to one that takes long. */
function asTaskTool(tool: ToolDefinition): ToolDefinition {
  return tool.name === "call" ? { ...tool, execution: { taskSupport: "optional" } } : tool;
}

/** Answers the list methods, each in one page, and notices when a list that the host holds is out of date. */
export class HostLists {
  /** The text that the host was last given or told to fetch. */
  private readonly given = new Map<ListName, string>();
  /** Set if the host that last asked for the tools shows views. */
  private withViews: ((gateway: Gateway, tools: ToolDefinition[]) => ToolDefinition[]) | undefined;
  /** Set if that host is a modern client of `serve`. */
  private withWholeSchemas: ((tools: ToolDefinition[]) => ToolDefinition[]) | undefined;
  private readonly timers = new Map<ListKind, NodeJS.Timeout>();

  constructor(
    private readonly gateway: Gateway,
    private readonly client: HostClient,
    private readonly announce: (kind: ListKind) => void,
  ) {}

  async answer(list: ListName, { capabilities, isModern }: Caller): Promise<Json> {
    const { gateway } = this;
    const withWholeSchemas =
      list === "tools" && isModern && gateway.origin.user !== undefined ? await this.loadWholeSchemas() : undefined;
    const withViews =
      list === "tools" && showsViews(capabilities) ? (await import("../meta/apps/listing.ts")).withViews : undefined;
    for (const { server, failure } of await this.gather(list, gateway.single ? SINGLE_WAIT_MS : WAIT_MS)) {
      const why = failure ? `because it failed: ${failure}` : "yet, as it is still loading";
      server.warn(`its ${list} are not listed ${why}`);
    }
    if (list === "resources") gateway.resources.noteListed();
    if (list === "tools") {
      this.withViews = withViews;
      this.withWholeSchemas = withWholeSchemas;
    }
    const contents = this.contents(list);
    if (list === "tools")
      this.client.markedTools = (contents as ToolDefinition[]).filter(requiresUser).map(({ name }) => name);
    const items = Json.of(contents);
    this.given.set(list, items.text);
    const hasDigits = list === "tools" && (contents as ToolDefinition[]).some((tool) => tool[DIGITS]);
    return hasDigits ? toolsResult(contents as ToolDefinition[]) : Json.object({ [list]: items });
  }

  /** Some server's list has changed. The host hears of it only if its own has, since that costs it its prompt cache. */
  changed(kind: ListKind): void {
    if (this.timers.has(kind)) return;
    const timer = setTimeout(() => {
      this.timers.delete(kind);
      const lists: ListName[] = LIST_NAMES.filter((list) => LISTS[list].kind === kind);
      if (lists.filter((list) => this.update(list)).length > 0) this.announce(kind);
    }, COALESCE_MS);
    this.timers.set(kind, timer.unref());
  }

  /** The config or the host's roots have changed, so any list may have, and a new server's catalog may be needed. */
  reconfigured(): void {
    for (const list of this.given.keys()) {
      void this.gather(list, 0);
      this.changed(LISTS[list].kind);
    }
  }

  private contents(list: ListName): unknown[] {
    const contents = CONTENTS[list](this.gateway, this.client);
    if (list !== "tools") return contents;
    const tools = this.withViews?.(this.gateway, contents as ToolDefinition[]) ?? (contents as ToolDefinition[]);
    return this.withWholeSchemas?.(tools) ?? tools;
  }

  private async loadWholeSchemas(): Promise<HostLists["withWholeSchemas"]> {
    // The next request may be another client's, so the name is read first.
    const hostName = this.client.info?.get("name")?.string ?? "";
    const { withWholeSchemas } = await import("../meta/whole-schemas.ts");
    return (tools) => withWholeSchemas(this.gateway, tools, hostName);
  }

  private gather(list: ListName, waitMs: number): Promise<LeftOut[]> {
    const { gateway } = this;
    return list === "tools" ? gatherListed(gateway, waitMs) : gateway.gatherer.gather(gateway.upstreams, list, waitMs);
  }

  private update(list: ListName): boolean {
    const before = this.given.get(list);
    if (before === undefined) return false;
    const text = JSON.stringify(this.contents(list));
    this.given.set(list, text);
    return text !== before;
  }
}
