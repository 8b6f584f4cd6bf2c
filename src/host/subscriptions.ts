import type { Gateway } from "../gateway/gateway.ts";
import type { Server } from "../gateway/server.ts";
import type { Caller } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";
import type { IncomingRequest } from "../wire/peer.ts";
import { LIST_KINDS, type ListKind, META } from "../wire/protocol.ts";
import type { HostClient } from "./client.ts";
import type { HostTasks } from "./tasks/tasks.ts";

/** An open `subscriptions/listen` request. */
interface Stream {
  id: Json;
  kinds: ListKind[];
  uris: Set<string>;
}

/** Tells the host of changes: a legacy host always, a modern one on the streams that it has opened. */
export class Subscriptions {
  private readonly streams = new Set<Stream>();
  /** The URIs of each request, from before it is acknowledged: a host may close one stream while it opens the next. */
  private readonly claims = new Set<string[]>();

  constructor(
    private readonly client: HostClient,
    private readonly gateway: Gateway,
  ) {}

  get openStreams(): number {
    return this.streams.size;
  }

  listChanged(kind: ListKind): void {
    this.publish(`notifications/${kind}/list_changed`, Json.EMPTY, (stream) => stream.kinds.includes(kind));
  }

  resourceUpdated(server: Server, params: Json): void {
    for (const { subscription, uri } of this.gateway.resources.subscribersOf(server, params.get("uri")?.string ?? "")) {
      this.publish("notifications/resources/updated", params.with({ uri }), (stream) => stream.uris.has(subscription));
    }
  }

  /** Stays open until the host cancels it. */
  async listen({ id, params, cancellation }: IncomingRequest, caller: Caller, tasks?: HostTasks): Promise<Json> {
    const { resources } = this.gateway;
    const wanted = params.get("notifications") ?? Json.EMPTY;
    const kinds = LIST_KINDS.filter((kind) => wanted.get(`${kind}ListChanged`)?.text === "true");
    const asked = (wanted.get("resourceSubscriptions")?.items() ?? []).flatMap((uri) => uri.string ?? []);
    if (tasks) tasks.requireDeclared(params);
    this.claims.add(asked);
    // The acknowledgement names only what could be subscribed to, which is how this era reports a refusal.
    const outcomes = await Promise.allSettled(asked.map((uri) => resources.subscribe(uri, caller)));
    const uris = new Set(asked.filter((_, index) => outcomes[index]?.status === "fulfilled"));
    const stream: Stream = { id, kinds, uris };
    const _meta = Json.object({ [META.subscriptionId]: id });
    const taskIds = tasks?.watch(wanted, cancellation, (details) =>
      this.client.peer.notify("notifications/tasks", details.with({ _meta }), id),
    );
    const notifications = {
      taskIds,
      ...Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true])),
      ...(uris.size > 0 && { resourceSubscriptions: [...uris] }),
    };
    this.client.peer.notify("notifications/subscriptions/acknowledged", Json.object({ notifications, _meta }), id);
    this.streams.add(stream);
    await new Promise((resolve) => cancellation.listen(resolve));
    this.streams.delete(stream);
    this.claims.delete(asked);
    const claimed = new Set([...this.claims].flat());
    const unwanted = asked.filter((uri) => !claimed.has(uri));
    await Promise.allSettled(unwanted.map((uri) => resources.unsubscribe(uri)));
    return Json.object({ _meta });
  }

  private publish(method: string, params: Json, wants: (stream: Stream) => boolean): void {
    if (this.client.legacyVersion) {
      const meta = params.get("_meta")?.with({ [META.subscriptionId]: undefined });
      this.client.tell(method, params.with({ _meta: meta?.members().size ? meta : undefined }));
    }
    for (const stream of this.streams) {
      if (!wants(stream)) continue;
      const meta = (params.get("_meta") ?? Json.EMPTY).with({ [META.subscriptionId]: stream.id });
      this.client.tell(method, params.with({ _meta: meta }), stream.id);
    }
  }
}
