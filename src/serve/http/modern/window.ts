import { randomUUID } from "node:crypto";
import { digestOf } from "../../../text/digest.ts";
import { messageOf } from "../../../text/message.ts";
import { Cancellation } from "../../../wire/cancellation.ts";
import { INTERNAL_ERROR, METHOD_NOT_FOUND, MODERN_ERRORS, RpcError } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { failure } from "../../../wire/peer.ts";
import type { Exchange } from "../exchange.ts";
import { SlotTable } from "../slot-table.ts";
import { type Shared, Window } from "../window.ts";
import { checkArgumentHeaders, type ModernRequest } from "./headers.ts";
import { LastWindow } from "./last-window.ts";
import { RequestStates } from "./request-state.ts";

const VERSION: Json = Json.of("2.0");

/** Serves one user's requests of revision 2026-07-28. Each has its own response, and ends with it. */
export class ModernWindow extends Window {
  private readonly open = new SlotTable<Json, Exchange>();
  private readonly states: RequestStates;
  private readonly lastWindow: LastWindow;

  constructor(shared: Shared, exchange: Exchange) {
    super(shared, exchange, "modern");
    const { folder, replica } = shared;
    const id = `${replica}-${randomUUID()}`;
    this.states = new RequestStates(folder, this.owner, id);
    this.lastWindow = new LastWindow(folder.path("windows", digestOf(this.owner)), id, this.user.origin.warn);
  }

  /** Resolves to the reply. */
  async post(exchange: Exchange, request: ModernRequest): Promise<Json> {
    const { id, method, params } = request;
    if (method === "tools/call") checkArgumentHeaders(exchange, params, this.session.gateway);
    const { tokenId } = exchange.grant;
    const earlier = this.lastWindow.arrive(tokenId, !this.grants.has(tokenId));
    if (earlier) this.noteLostState(!earlier.window.startsWith(this.shared.replica), earlier.servers);
    const cancellation = new Cancellation();
    let reply: Json | undefined;
    this.hold(exchange, () => reply ?? cancellation.cancel(new Error("the client has disconnected")));
    exchange.becomeStream = () => exchange.startStream();
    if (method === "subscriptions/listen") exchange.stopListening = () => cancellation.cancel(new Error("it is over"));
    this.open.set(id, exchange);
    this.count(1);
    let status = 200;
    try {
      const result = await this.session.serve({ id, method, params: this.states.open(request), cancellation });
      reply = Json.object({ jsonrpc: VERSION, id, result: this.states.seal(request, result) });
    } catch (thrown) {
      const error = thrown instanceof RpcError ? thrown : new RpcError(INTERNAL_ERROR, messageOf(thrown));
      reply = failure(id, error);
      status = statusOf(error, method);
    }
    this.count(-1);
    this.noteTasks(exchange, reply);
    for (const { name, instance } of this.session.gateway.upstreams)
      if (instance?.calls) this.lastWindow.used(tokenId, name);
    this.open.delete(id);
    exchange.finish(reply, status);
    return reply;
  }

  protected exchangeOf(request: Json): Exchange | undefined {
    return this.open.get(request);
  }

  protected send(message: Json, request: Json | undefined): void {
    if (request) this.open.get(request)?.event(message);
  }
}

function statusOf({ code }: RpcError, method: string): number {
  // In a call, that code is a server's word about something of its own.
  if (code === METHOD_NOT_FOUND && method !== "tools/call") return 404;
  return MODERN_ERRORS.includes(code) ? 400 : 200;
}
