import { AS_JSON, type Derivation, derive } from "../gateway/derive.ts";
import { UnknownNameError } from "../gateway/error.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { isVisibleTo, viewOf } from "../gateway/policy.ts";
import { aliasOf } from "../gateway/resources.ts";
import type { Server } from "../gateway/server.ts";
import type { Toolset } from "../gateway/toolset.ts";
import { isRecord } from "../text/record.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { META_TOOL_NAMES } from "./definitions.ts";
import { asListed } from "./listing.ts";

/** What one server adds to the list of a host that shows views. */
interface Views {
  /** Its listed tools that have a view. */
  shown: ToolDefinition[];
  /** What its views may call, under the server's own names. `name` is the gateway's. */
  callable: { definition: ToolDefinition; name: string; isListed: boolean }[];
}

const VIEWS: Derivation<Views> = { kind: "views", make: viewsOf, ...AS_JSON };

/** The host's list, with the tools that views call by their servers' own names. The host keeps those from the model. */
export function withViews(gateway: Gateway, listing: ToolDefinition[]): ToolDefinition[] {
  const all = serversWithViews(gateway);
  if (all.length === 0) return listing;
  const byName = new Map(listing.map((tool) => [tool.name, tool]));
  const owners = new Map<string, Server>();
  for (const { server, shown } of all) {
    for (const tool of shown) byName.set(tool.name, withOwnView(gateway, server, tool, owners));
  }
  // To the host we are one server, so it would let a view run `call`, and any other server's tools.
  for (const [name, tool] of byName) byName.set(name, withUi(tool, { visibility: ["model"] }));
  for (const { server, callable } of all) {
    for (const { definition, isListed } of callable) {
      const { name } = definition;
      const listed = byName.get(name);
      if (isListed && listed) byName.set(name, withUi(listed, { visibility: ["model", "app"] }));
      else if (listed || isTaken(gateway, name))
        server.warn(`its views cannot call "${name}", since that name is taken`);
      else byName.set(name, withUi(withOwnView(gateway, server, definition, owners), { visibility: ["app"] }));
    }
  }
  return [...byName.values()];
}

/** The gateway's name for the tool that a view means by `name`, if only a view is offered that name. */
export function calledByView(gateway: Gateway, name: string): string | undefined {
  if (isTaken(gateway, name)) return undefined;
  const matches = serversWithViews(gateway).flatMap(({ callable }) =>
    callable.filter(({ definition, isListed }) => definition.name === name && !isListed),
  );
  if (matches.length < 2) return matches[0]?.name;
  throw new UnknownNameError(
    `"${name}" may mean ${matches.map((match) => match.name).join(" or ")}, and a view's call does not say whose it is. Give one of those servers a host entry of its own, with --server.`,
  );
}

function serversWithViews(gateway: Gateway): (Views & { server: Server })[] {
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

function isTaken(gateway: Gateway, name: string): boolean {
  if (META_TOOL_NAMES.includes(name.toLowerCase())) return true;
  return gateway.serversFor(name).some((server) => !gateway.single || server.builtIn);
}

/** A view's URI stays as it is, unless an earlier server has the same one. Views are often in no list of resources. */
function withOwnView(
  gateway: Gateway,
  server: Server,
  tool: ToolDefinition,
  owners: Map<string, Server>,
): ToolDefinition {
  const uri = viewOf(tool);
  if (!uri) return tool;
  const earlier = gateway.upstreams.slice(0, gateway.upstreams.indexOf(server));
  const lister = (): Server | undefined =>
    earlier.find((each) => each.list("resources")?.some((one) => one.uri === uri));
  const owner = owners.get(uri) ?? lister() ?? server;
  owners.set(uri, owner);
  gateway.resources.claim(uri, owner);
  if (owner === server) return tool;
  const resourceUri = aliasOf(server, uri);
  return withUi({ ...tool, _meta: { ...(tool._meta as object), "ui/resourceUri": resourceUri } }, { resourceUri });
}

function withUi(tool: ToolDefinition, changes: object): ToolDefinition {
  const meta = isRecord(tool._meta) ? tool._meta : {};
  return { ...tool, _meta: { ...meta, ui: { ...(isRecord(meta.ui) && meta.ui), ...changes } } };
}
