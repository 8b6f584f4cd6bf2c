import * as z from "zod/mini";
import { GatewayError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { resolveServer } from "../../gateway/resolve.ts";
import { errorResult, textResult } from "../../gateway/results.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import type { Json } from "../../wire/json.ts";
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

export async function callOwnTool(gateway: Gateway, tool: string, args: Json, caller: Caller): Promise<Json> {
  try {
    return await (HANDLERS[tool] as Handler)(gateway, args, caller);
  } catch (error) {
    if (error instanceof GatewayError) return errorResult(error.message);
    throw error;
  }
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
  if (server.lease?.launch.crossesUsers) {
    throw new GatewayError(`"${server.name}" is shared with other users, so it cannot be restarted from here.`);
  }
  await server.restart();
  return textResult(`Server "${server.name}" was restarted, and has ${server.tools?.permitted.length} tools.`);
}
