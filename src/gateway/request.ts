import type { Run } from "../pool/lazy.ts";
import { type Caller, NotRunError, StateLostError, type Upstream } from "../upstreams/upstream.ts";
import { HEADER_MISMATCH, RpcError } from "../wire/errors.ts";
import type { Json } from "../wire/json.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import type { Server } from "./server.ts";

/**
 * Sends a request to a server, which is started if need be. `tool` is the definition that a call was judged by.
 * Rejects with the server's own RpcError, or with a GatewayError that names the server and the cause.
 */
export async function request(
  server: Server,
  method: string,
  params: Json,
  caller: Caller,
  tool?: ToolDefinition,
): Promise<Json> {
  if (!tool) server.revalidate();
  let isSent = false;
  try {
    const instance = server.borrow();
    const { catalog } = instance;
    const { running } = instance.link;
    const judgedOn = catalog.isListedBy(running) && running;
    const send = (upstream: Upstream, run: Run): Promise<Json> => {
      server.lostState.sentTo(run);
      isSent = true;
      const answer = upstream.request(method, params, caller, tool);
      if (!tool || !upstream.objectionTo) return answer;
      return answer.catch(async (error) => {
        if (!(error instanceof RpcError && error.code === HEADER_MISMATCH)) throw error;
        // The call was turned away because the tool's schema now asks for other headers.
        await catalog.reload("tools").catch(() => Promise.reject(error));
        const now = definitionNow(server, tool);
        if (JSON.stringify({ ...now, inputSchema: tool.inputSchema }) !== JSON.stringify(tool)) {
          throw new NotRunError("it has redefined the tool, so nothing was run. Call it again.");
        }
        return upstream.request(method, params, caller, now);
      });
    };
    return await instance.use(caller, (upstream, run) => {
      if (!tool || upstream === judgedOn) return send(upstream, run);
      return catalog.loadForCall(caller).then(() => {
        if (JSON.stringify(definitionNow(server, tool)) === JSON.stringify(tool)) return send(upstream, run);
        throw new NotRunError("it started anew and redefined the tool, so nothing was run. Call it again.");
      });
    });
  } catch (error) {
    if (error instanceof RpcError) throw error;
    if (error instanceof StateLostError) server.lostState.wasReported();
    const mayHaveRun = tool && isSent && !(error instanceof NotRunError);
    throw server.failed(
      error,
      mayHaveRun ? "\nThe outcome is unknown: the call may have run, and was not sent again." : "",
    );
  }
}

function definitionNow({ tools }: Server, tool: ToolDefinition): ToolDefinition | undefined {
  return tools?.permittedDefinitions.find(({ name }) => name === tool.name);
}
