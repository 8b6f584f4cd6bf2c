import * as z from "zod/mini";
import { GatewayError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { resolveServer } from "../../gateway/resolve.ts";
import { errorResult, textResult } from "../../gateway/results.ts";
import type { Caller, Upstream } from "../../upstreams/upstream.ts";
import { Json } from "../../wire/json.ts";
import { call } from "../call.ts";
import { readInput } from "../input.ts";

type Handler = (gateway: Gateway, args: Json, caller: Caller) => Promise<Json>;

const HANDLERS: Record<string, Handler> = {
  status,
  restart,
  read: (gateway, args, caller) => call(gateway, args, caller, true),
  result: async (gateway, args) => (await import("./result.ts")).readResult(gateway, args),
  run: async (gateway, args, caller) => (await import("../script/run.ts")).runScript(gateway, args, caller),
};

/** The gateway's own tools as an upstream, so that policy and statistics apply to them as to any other. */
export function facadeServer(gateway: Gateway): Upstream {
  return {
    profile: { era: "legacy", capabilities: { tools: {} } },
    async request(_method, params, caller) {
      const handler = HANDLERS[params.get("name")?.string ?? ""] as Handler;
      try {
        return await handler(gateway, params.get("arguments") ?? Json.EMPTY, caller);
      } catch (error) {
        if (error instanceof GatewayError) return errorResult(error.message);
        throw error;
      }
    },
    hostChanged() {},
    async close() {},
  };
}

async function status(gateway: Gateway, args: Json): Promise<Json> {
  readInput(z.strictObject({}), args, "facade__status()");
  const { serverStatuses, renderStatuses } = await import("../status.ts");
  return textResult(renderStatuses(serverStatuses(gateway)));
}

async function restart(gateway: Gateway, args: Json): Promise<Json> {
  const input = readInput(z.strictObject({ server: z.string() }), args, "facade__restart({server})");
  const server = resolveServer(gateway, input.server);
  if (server.builtIn) {
    throw new GatewayError(`"${server.name}" is the gateway itself, which only the host can restart.`);
  }
  await server.restart();
  return textResult(`Server "${server.name}" was restarted, and has ${server.tools?.permitted.length} tools.`);
}
