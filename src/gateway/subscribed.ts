import { messageOf } from "../text/message.ts";
import type { Host } from "../upstreams/upstream.ts";
import { Json } from "../wire/json.ts";
import type { Server } from "./server.ts";

const RECONNECT_MS = 2000;
const MAX_RECONNECT_MS = 60_000;

/** The resources of one server that the host subscribes to. They outlast its connections. */
export class Subscribed {
  readonly uris = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly host: Host,
  ) {}

  /** Tells a new connection of them. */
  renew(): void {
    for (const uri of this.uris) {
      this.server.request("resources/subscribe", Json.of({ uri }), this.host).catch((error) => {
        this.server.report(`the subscription to ${uri} could not be renewed: ${messageOf(error)}`);
      });
    }
  }

  /** Brings the server back, since a subscriber makes no call that would. */
  reconnect(delayMs: number = RECONNECT_MS): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.uris.size === 0) return;
      const again = (): void => this.reconnect(Math.min(2 * delayMs + RECONNECT_MS, MAX_RECONNECT_MS));
      this.server.link.use(this.host, async () => {}).catch(again);
    }, delayMs).unref();
  }
}
