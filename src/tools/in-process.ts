import { connectRemote } from "../upstreams/client/handshake.ts";
import type { ConnectContext, Upstream } from "../upstreams/upstream.ts";
import { parseMarked } from "./numbers.ts";
import { LocalServer } from "./server.ts";
import type { ToolDeclaration } from "./tool.ts";

/** Connects to the built-in tools, which run on the gateway's own thread. */
export function connectLocal(tools: readonly ToolDeclaration[], context: ConnectContext): Promise<Upstream> {
  return connectRemote((sink) => {
    const server = new LocalServer(
      tools,
      context.launch.origin,
      (message) => void sink.message(message),
      ({ text }) => parseMarked(text),
    );
    return { send: (message) => void server.peer.receive(message), close: () => server.close() };
  }, context);
}
