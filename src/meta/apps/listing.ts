import { AS_JSON, type Derivation, derive } from "../../gateway/derive.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { isVisibleTo, viewOf } from "../../gateway/policy.ts";
import { aliasOf } from "../../gateway/resources.ts";
import type { Server } from "../../gateway/server.ts";
import type { Toolset } from "../../gateway/toolset.ts";
import { isRecord } from "../../text/record.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import { META_TOOL_NAMES } from "../definitions.ts";
import { asListed } from "../listing.ts";
import { mayBeOpen, stateOf } from "./state.ts";

/** What one server adds to the list of a host that shows views. */
interface Views {
  /** Its listed tools that have a view. */
  shown: ToolDefinition[];
  callable: Callable[];
}

/** A tool that views may call. `definition` has the server's own name for it, and `name` is the gateway's. */
export interface Callable {
  definition: ToolDefinition;
  name: string;
  isListed: boolean;
}

const VIEWS: Derivation<Views> = { kind: "views", make: viewsOf, ...AS_JSON };

/** The host's list, with the tools that views call by their servers' own names. The host keeps those from the model. */
export function withViews(gateway: Gateway, listing: ToolDefinition[]): ToolDefinition[] {
  const all = serversWithViews(gateway);
  const byName = new Map(listing.map((tool) => [tool.name, tool]));
  const listed = new Map<string, Server | undefined>(listing.map(({ name }) => [name, undefined]));
  stateOf(gateway).listed = listed;
  if (all.length === 0) return listing;
  const needsKeys =
    !gateway.single && new Set([...all.map(({ server }) => server.name), ...mayBeOpen(gateway)]).size > 1;
  for (const { server, shown } of all) {
    for (const tool of shown) {
      byName.set(tool.name, withOwnView(gateway, server, tool, needsKeys));
      listed.set(tool.name, server);
    }
  }
  // To the host we are one server, so it would let a view run `call`, and any other server's tools.
  for (const [name, tool] of byName) byName.set(name, withUi(tool, { visibility: ["model"] }));
  for (const { server, callable } of all) {
    for (const { definition, isListed } of callable) {
      const { name } = definition;
      const other = byName.get(name);
      if (isListed && other) byName.set(name, withUi(other, { visibility: ["model", "app"] }));
      else if (listed.has(name) || isTaken(gateway, name))
        server.warn(`its views cannot call "${name}", since that name is taken`);
      else {
        // A name that two servers have gets the promises of neither, and a host must not refuse a call for its key.
        const own = other ? { name } : withOwnView(gateway, server, definition, needsKeys);
        const inputSchema = needsKeys ? { type: "object" } : definition.inputSchema;
        byName.set(name, withUi({ ...own, inputSchema }, { visibility: ["app"] }));
      }
    }
  }
  return [...byName.values()];
}

/** Where the host finds a view with its server's key. Views see no list of tools, and so cannot read each other's. */
export function keyedUri(gateway: Gateway, server: Server, uri: string): string {
  return aliasOf(server, uri.replace(/^(ui:\/\/)?/, `$1${stateOf(gateway).files.keyOf(server.name)}/`));
}

export function isView(gateway: Gateway, server: Server, uri: string): boolean {
  const views = server.hasViews ? derive(gateway, server, VIEWS) : undefined;
  const tools = [...(views?.shown ?? []), ...(views?.callable.map(({ definition }) => definition) ?? [])];
  return tools.some((tool) => viewOf(tool) === uri);
}

export function serversWithViews(gateway: Gateway): (Views & { server: Server })[] {
  return gateway.upstreams.flatMap((server) => {
    const views = server.hasViews ? derive(gateway, server, VIEWS) : undefined;
    return views?.shown.length ? [{ ...views, server }] : [];
  });
}

function viewsOf(server: Server, tools: Toolset): Views {
  const { used } = tools;
  // A legacy server is told once that views are shown, so none of its tools with a view can be left to `call`.
  const shown = (server.catalog?.era === "legacy" ? tools.permitted : used).filter(({ item }) => viewOf(item));
  const callable = tools.table.entries.filter(
    (tool) => isVisibleTo("app", tool.item) && !tools.policy.refusal(tool, true),
  );
  return {
    shown: shown.map(({ item, listedName }) => asListed(server, item, listedName)),
    callable: (shown.length > 0 ? callable : []).map((tool) => ({
      definition: asListed(server, tool.item, tool.item.name),
      name: tool.name,
      isListed: tool.listedName === tool.item.name && (used.includes(tool) || shown.includes(tool)),
    })),
  };
}

export function isTaken(gateway: Gateway, name: string): boolean {
  if (META_TOOL_NAMES.includes(name.toLowerCase())) return true;
  return gateway.serversFor(name).some((server) => !gateway.single || server.builtIn);
}

/** A view's URI stays as it is, unless it needs a key or an earlier server lists it. Views are often in no list. */
function withOwnView(gateway: Gateway, server: Server, tool: ToolDefinition, needsKey: boolean): ToolDefinition {
  const uri = viewOf(tool);
  if (!uri) return tool;
  const earlier = gateway.upstreams.slice(0, gateway.upstreams.indexOf(server));
  const hasUri = (each: Server): boolean =>
    isView(gateway, each, uri) || Boolean(each.list("resources")?.some((one) => one.uri === uri));
  const owner = earlier.find(hasUri) ?? server;
  gateway.resources.claim(uri, owner);
  if (owner === server && !needsKey) return tool;
  const resourceUri = needsKey ? keyedUri(gateway, server, uri) : aliasOf(server, uri);
  const meta = tool._meta as Record<string, unknown>;
  // ChatGPT's own name for the same URI.
  const template = meta["openai/outputTemplate"] === uri && { "openai/outputTemplate": resourceUri };
  return withUi({ ...tool, _meta: { ...meta, ...template, "ui/resourceUri": resourceUri } }, { resourceUri });
}

function withUi(tool: ToolDefinition, changes: object): ToolDefinition {
  const meta = isRecord(tool._meta) ? tool._meta : {};
  return { ...tool, _meta: { ...meta, ui: { ...(isRecord(meta.ui) && meta.ui), ...changes } } };
}
