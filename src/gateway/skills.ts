import type { Skill } from "../cache/catalog.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { INVALID_PARAMS, RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { EXTENSIONS } from "../wire/protocol.ts";
import type { Gateway } from "./gateway.ts";
import { request } from "./request.ts";
import { type Address, aliasOf } from "./resources.ts";
import type { Server } from "./server.ts";
import { rootOf, skillAt } from "./skill-roots.ts";

const LISTS_WAIT_MS = 10_000;

/** `skills/get` always asks the server, since it is how a host recovers from a digest that is out of date. */
export async function getSkill(gateway: Gateway, uri: string, caller: Caller): Promise<Json> {
  return askOwner(gateway, uri, "skill", async (address) => {
    const answer = await request(address.server, "skills/get", Json.of({ uri: address.uri }), caller);
    const skill = answer.get("skill");
    if (!skill) return answer;
    if (address.uri === uri) {
      // It may be in no list, and its files must come from the same server.
      gateway.resources.claim(rootOf(uri), address.server);
      return answer;
    }
    const files = skill.get("resources");
    const resources = files?.kind === "array" ? aliased(address.server, files) : files;
    return answer.with({ skill: skill.with({ uri, resources }) });
  });
}

export async function readDirectory(
  gateway: Gateway,
  uri: string,
  cursor: Json | undefined,
  caller: Caller,
): Promise<Json> {
  return askOwner(gateway, uri, "directory", async ({ server, uri: own }) => {
    const answer = settingsOf(server)?.directoryRead
      ? await request(server, "resources/directory/read", Json.object({ uri: own, cursor }), caller)
      : directoryIn(skillAt(server, own), own);
    const children = answer.get("resources");
    return own === uri || !children ? answer : answer.with({ resources: aliased(server, children) });
  });
}

async function askOwner(
  { gatherer, resources, upstreams }: Gateway,
  uri: string,
  noun: string,
  ask: (address: Address) => Promise<Json>,
): Promise<Json> {
  const named = resources.named(uri);
  await gatherer.gather(named ? [named.server] : upstreams, "skills", LISTS_WAIT_MS);
  const owner = named ?? resources.claimed(uri);
  // A server need not list its skills.
  const addresses = owner ? [owner] : upstreams.map((server) => ({ server, uri }));
  let firstError: unknown;
  for (const address of addresses.filter(({ server }) => settingsOf(server) || (owner && !server.catalog))) {
    try {
      return await ask(address);
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError ?? new RpcError(INVALID_PARAMS, `No server has the ${noun} ${uri}. See skills/list.`);
}

/** The gateway announces directories for all its servers, so for one that reads none they come from the skill's entry. */
function directoryIn(skill: Skill | undefined, uri: string): Json {
  const paths = (Array.isArray(skill?.resources) ? skill.resources : [])
    .map((file) => `${file?.uri}`)
    .filter((file) => file.startsWith(`${uri}/`))
    .map((file) => file.slice(uri.length + 1).split("/"));
  if (paths.length === 0) throw new RpcError(INVALID_PARAMS, `${uri} is no directory that a skill's entry names.`);
  const children = new Map(paths.map(([name, below]) => [name, below && { mimeType: "inode/directory" }]));
  return Json.of({ resources: [...children].map(([name, kind]) => ({ uri: `${uri}/${name}`, name, ...kind })) });
}

function settingsOf(server: Server): { directoryRead?: unknown } | undefined {
  return server.catalog?.capabilities.extensions?.[EXTENSIONS.skills];
}

function aliased(server: Server, files: Json): Json {
  return Json.array(files.items().map((file) => file.with({ uri: aliasOf(server, file.get("uri")?.string ?? "") })));
}
