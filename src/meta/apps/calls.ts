import { GatewayError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { Server } from "../../gateway/server.ts";
import type { Json } from "../../wire/json.ts";
import { gatherListed, toolListing } from "../listing.ts";
import { type Callable, isTaken, serversWithViews, withViews } from "./listing.ts";
import { KEY_ARGUMENT } from "./script.ts";
import { mayBeOpen, noteOpened, stateOf } from "./state.ts";

const LIST_WAIT_MS = 10_000;

/** A call as its server is to get it. `name` is the gateway's. */
export interface ViewCall {
  name: string;
  args: Json;
}

/** The call that a view means, or undefined if it is the model's. Throws if it may be a view's that has no right to it. */
export async function calledByView(gateway: Gateway, name: string, args: Json): Promise<ViewCall | undefined> {
  const state = stateOf(gateway);
  const key = args.get(KEY_ARGUMENT);
  const isKnown = (): boolean => state.listed.has(name) || offersOf(gateway, name).length > 0;
  // The host may hold a list from another session. Servers are waited for only if the stored catalogs lack the name.
  if (!isKnown()) withViews(gateway, toolListing(gateway));
  if (!isKnown()) {
    await gatherListed(gateway, LIST_WAIT_MS);
    withViews(gateway, toolListing(gateway));
  }
  const offers = offersOf(gateway, name);
  if (key) {
    const own = offers.find(({ server }) => state.files.keyOf(server.name) === key.string);
    if (own) return { name: own.tool.name, args: args.with({ [KEY_ARGUMENT]: undefined }) };
    throw new GatewayError(`This view's server offers it no tool "${name.slice(0, 200)}", and it can call no other.`);
  }
  const unlisted = isTaken(gateway, name) ? [] : offers.filter(({ tool }) => !tool.isListed);
  if (unlisted.length > 0) {
    const open = gateway.single ? [] : mayBeOpen(gateway);
    const [only, other] = unlisted.filter(({ server }) => open.every((each) => each === server.name));
    if (only && !other) return { name: only.tool.name, args };
    throw new GatewayError(
      `"${name}" was not run: several servers have views here, and this call does not say whose it is. Show the view again. If that does not help, give its server a host entry of its own, with --server.`,
    );
  }
  if (gateway.single) return undefined;
  const shown = state.listed.get(name);
  if (shown) noteOpened(gateway, shown);
  // The host keeps views from the tools that it lists as the model's, and may pass on any other name.
  if (state.listed.has(name) || mayBeOpen(gateway).length === 0) return undefined;
  throw new GatewayError(
    `"${name.slice(0, 200)}" is not in the list of tools, and a view may have called it, so it was not run. Use call for it.`,
  );
}

/** The tools of this name that servers offer to their own views. */
function offersOf(gateway: Gateway, name: string): { server: Server; tool: Callable }[] {
  return serversWithViews(gateway).flatMap(({ server, callable }) =>
    callable.filter(({ definition }) => definition.name === name).map((tool) => ({ server, tool })),
  );
}
