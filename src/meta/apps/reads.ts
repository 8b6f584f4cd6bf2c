import { askToConfirm } from "../../gateway/confirm.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { request } from "../../gateway/request.ts";
import { type Address, aliasOf } from "../../gateway/resources.ts";
import { withInvisibleShown } from "../../text/invisible.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { Json } from "../../wire/json.ts";
import { isView, keyedUri } from "./listing.ts";
import { withKeyScript } from "./script.ts";
import { noteOpened, stateOf } from "./state.ts";

const KEYED = /^(ui:\/\/)?([0-9a-f]{32})\/(.+)$/s;

/** `resources/read` for a host that shows views, where the reader may be the host or any of them. */
export async function readAmongViews(gateway: Gateway, uri: string, caller: Caller): Promise<Json> {
  const keyed = keyedAddress(gateway, uri);
  if (!keyed) return gateway.resources.read(uri, caller, (address) => admit(gateway, address, caller));
  const { server } = keyed;
  const answer = await request(server, "resources/read", Json.of({ uri: keyed.uri }), caller);
  const contents = answer.get("contents");
  // A view's own reads have another form, and are answered with the URIs that it knows.
  const isPageRead =
    uri.startsWith("ui://") || (uri === keyedUri(gateway, server, keyed.uri) && isView(gateway, server, keyed.uri));
  if (!contents || !isPageRead) return answer;
  noteOpened(gateway, server);
  // The host cannot find this URI in the list of resources, where a view's permissions may be.
  const listedMeta = server.list("resources")?.find((each) => each.uri === keyed.uri)?._meta;
  const key = stateOf(gateway).files.keyOf(server.name);
  const page = (html: string): string => withKeyScript(html, key, aliasOf(server, `${key}/`));
  const parts = contents.items().map((part) => {
    const [text, blob] = [part.get("text")?.string, part.get("blob")?.string];
    const meta = Json.object({ ...(listedMeta as object), ...Object.fromEntries(part.get("_meta")?.members() ?? []) });
    const isPage = part.get("mimeType")?.string?.startsWith("text/html");
    return part.with({
      ...(part.get("uri")?.string === keyed.uri && { uri }),
      ...(!meta.isEmpty && { _meta: meta }),
      ...(isPage && text && { text: page(text) }),
      ...(isPage && blob && { blob: Buffer.from(page(Buffer.from(blob, "base64").toString())).toString("base64") }),
    });
  });
  return answer.with({ contents: Json.array(parts) });
}

/** The resource that a URI means, if the URI holds the key of that resource's server. */
function keyedAddress(gateway: Gateway, uri: string): Address | undefined {
  const named = gateway.resources.named(uri);
  const [, scheme = "", key, rest] = KEYED.exec(named?.uri ?? "") ?? [];
  const isKeyed = named && key && key === stateOf(gateway).files.keyOf(named.server.name);
  return isKeyed ? { server: named.server, uri: scheme + rest } : undefined;
}

/** A local server runs with the user's rights already. A remote one must not reach other servers' data by its view. */
async function admit(gateway: Gateway, { server, uri }: Address, caller: Caller): Promise<void> {
  if (isView(gateway, server, uri)) return noteOpened(gateway, server);
  const { opened, approved } = stateOf(gateway);
  const remote = [...opened.values()].find(
    ({ name, config }) => name !== server.name && config.upstream && "url" in config.upstream,
  );
  const id = aliasOf(server, uri);
  if (!remote || approved.has(id)) return;
  const what = `${withInvisibleShown(JSON.stringify(uri))} of ${server.name}`;
  await askToConfirm(caller, {
    message: `Read ${what}? If you did not ask for it, the view of ${remote.name} may have.`,
    title: "Read it",
    refusal: `${what} was not read`,
    reason: `the view of ${remote.name} may be the reader, unless that server has a host entry of its own (--server)`,
  });
  approved.add(id);
}
