import { LINK_REQUIRED, RpcError } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import type { Caller } from "../upstream.ts";

const MAX_ROUNDS = 10;

/**
 * A legacy server may turn a request away until the user has opened a link. Only a legacy host that takes links
 * understands that error. A modern one is asked, and its retry sends the request again. Any other is told the address.
 */
export function askingForLinks(caller: Caller, send: () => Promise<Json>, round = 1): Promise<Json> {
  return send().catch(async (error) => {
    if (!(error instanceof RpcError && error.code === LINK_REQUIRED)) throw error;
    const links = error.body.get("data")?.get("elicitations")?.items() ?? [];
    const takesLinks = caller.capabilities.elicitation?.url && !caller.reader;
    if (links.length === 0 || (takesLinks && !caller.isModern)) throw error;
    if (takesLinks && round < MAX_ROUNDS && (await areAccepted(links, caller)))
      return askingForLinks(caller, send, round + 1);
    const lines = links.map((link) => `${link.get("message")?.string ?? "Open"}: ${link.get("url")?.string}`);
    throw error.with({ message: [error.message, ...lines].join("\n") });
  });
}

async function areAccepted(links: Json[], caller: Caller): Promise<boolean> {
  const ask = (link: Json): Promise<Json> =>
    caller.ask("elicitation/create", link.with({ mode: "url", elicitationId: undefined }), caller.cancellation);
  return (await Promise.all(links.map(ask))).every((answer) => answer.get("action")?.string === "accept");
}
