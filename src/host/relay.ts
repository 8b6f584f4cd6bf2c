import type { Gateway } from "../gateway/gateway.ts";
import { request } from "../gateway/request.ts";
import { resolvePrompt } from "../gateway/resolve.ts";
import type { Server } from "../gateway/server.ts";
import { dispatch } from "../meta/dispatch.ts";
import { asObject } from "../meta/envelope.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, METHOD_NOT_FOUND, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { showsViews } from "../wire/protocol.ts";
import { HostClient } from "./client.ts";

type Relay = (gateway: Gateway, params: Json, caller: Caller) => Promise<Json>;

const NO_COMPLETIONS: Json = Json.of({ completion: { values: [] } });

/** The methods that go on to one upstream. */
const RELAYS: ReadonlyMap<string, Relay> = new Map<string, Relay>([
  ["tools/call", callTool],
  ["prompts/get", getPrompt],
  ["completion/complete", complete],
  ["resources/read", readResource],
  ["resources/subscribe", ({ resources }, params, caller) => resources.subscribe(required(params, "uri"), caller)],
  [
    "skills/get",
    async (gateway, params, caller) => (await skills()).getSkill(gateway, required(params, "uri"), caller),
  ],
  [
    "resources/directory/read",
    async (gateway, params, caller) =>
      (await skills()).readDirectory(gateway, required(params, "uri"), params.get("cursor"), caller),
  ],
  ["resources/unsubscribe", ({ resources }, params) => resources.unsubscribe(required(params, "uri"))],
]);

export function relay(gateway: Gateway, method: string, params: Json, caller: Caller): Promise<Json> {
  const send = RELAYS.get(method);
  if (!send) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);
  return send(gateway, params, caller);
}

function skills(): Promise<typeof import("../gateway/skills.ts")> {
  return import("../gateway/skills.ts");
}

function callTool(gateway: Gateway, params: Json, caller: Caller): Promise<Json> {
  const args = asObject(params.get("arguments") ?? Json.EMPTY);
  if (!args) throw new RpcError(INVALID_PARAMS, '"arguments" must be an object.');
  const name = required(params, "name");
  return dispatch(gateway, name, args, caller, caller.session instanceof HostClient && caller.session.asksAbout(name));
}

async function readResource(gateway: Gateway, params: Json, caller: Caller): Promise<Json> {
  const uri = required(params, "uri");
  if (gateway.single || !showsViews(caller.capabilities)) return gateway.resources.read(uri, caller);
  return (await import("../meta/apps/reads.ts")).readAmongViews(gateway, uri, caller);
}

async function getPrompt(gateway: Gateway, params: Json, caller: Caller): Promise<Json> {
  const { server, item } = await resolvePrompt(gateway, required(params, "name"));
  const result = await request(
    server,
    "prompts/get",
    Json.object({ name: item.name, arguments: params.get("arguments") }),
    caller,
  );
  await gateway.resources.noteLinks(server, result);
  return result;
}

async function complete(gateway: Gateway, params: Json, caller: Caller): Promise<Json> {
  const owner = await ownerOf(gateway, params.get("ref") ?? Json.EMPTY);
  if (!owner) return NO_COMPLETIONS;
  const capabilities = owner.server.catalog?.capabilities;
  const sent = Json.object({ ref: owner.ref, argument: params.get("argument"), context: params.get("context") });
  // The gateway announces completion for all its servers, so one that has none simply offers nothing.
  return request(owner.server, "completion/complete", sent, caller).catch((error) => {
    if (error instanceof RpcError && !capabilities?.completions) return NO_COMPLETIONS;
    throw error;
  });
}

/** The server that a reference to a prompt or resource means, and the reference as that server knows it. */
async function ownerOf(gateway: Gateway, ref: Json): Promise<{ server: Server; ref: Json } | undefined> {
  if (ref.get("type")?.string === "ref/prompt") {
    const { server, item } = await resolvePrompt(gateway, required(ref, "name"));
    return { server, ref: ref.with({ name: item.name }) };
  }
  const [address] = await gateway.resources.owners(required(ref, "uri"));
  return address && { server: address.server, ref: ref.with({ uri: address.uri }) };
}

function required(params: Json, key: string): string {
  const value = params.get(key)?.string;
  if (value === undefined) throw new RpcError(INVALID_PARAMS, `The request needs "${key}", a string.`);
  return value;
}
