import { randomUUID } from "node:crypto";
import { messageOf } from "../../../text/message.ts";
import { Cancellation } from "../../../wire/cancellation.ts";
import { INTERNAL_ERROR, METHOD_NOT_FOUND, MODERN_ERRORS, RpcError } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { failure } from "../../../wire/peer.ts";
import type { Exchange } from "../exchange.ts";
import type { Letter } from "../replicas/inboxes.ts";
import { SlotTable } from "../slot-table.ts";
import { type Shared, Window } from "../window.ts";
import { checkArgumentHeaders, type ModernRequest } from "./headers.ts";
import { LastWindow } from "./last-window.ts";
import { notRun, RequestStates } from "./request-state.ts";

const VERSION: Json = Json.of("2.0");
const DISCONNECTED = "the client has disconnected";

/** Serves one user's requests of revision 2026-07-28. Each has its own response, and ends with it. */
export class ModernWindow extends Window {
  private readonly open = new SlotTable<Json, Exchange>();
  /** The requests that other replicas have passed on, by where their reply goes. */
  private readonly passedOn = new Map<string, Cancellation>();
  private readonly id: string;
  private readonly states: RequestStates;
  private readonly lastWindow: LastWindow;

  constructor(shared: Shared, exchange: Exchange) {
    super(shared, exchange, "modern");
    const { folder, inboxes } = shared;
    this.id = `${inboxes.replica}-${randomUUID()}`;
    this.states = new RequestStates(folder, this.owner, this.id);
    this.lastWindow = new LastWindow(folder, folder.path("windows", this.address), this.id);
  }

  /** Resolves to the reply. */
  async post(exchange: Exchange, request: ModernRequest): Promise<Json> {
    const { id, method, params } = request;
    if (method === "tools/call") checkArgumentHeaders(exchange, params, this.session.gateway);
    const { tokenId } = exchange.grant;
    const earlier = this.lastWindow.arrive(tokenId, !this.grants.has(tokenId));
    if (earlier) this.noteLostState(replicaOf(earlier.window) !== this.shared.inboxes.replica, earlier.servers);
    const cancellation = new Cancellation();
    let reply: Json | undefined;
    this.hold(exchange, () => reply ?? cancellation.cancel(new Error(DISCONNECTED)));
    exchange.becomeStream = () => exchange.startStream();
    if (method === "subscriptions/listen") exchange.stopListening = () => cancellation.cancel(new Error("it is over"));
    this.open.set(id, exchange);
    this.count(1);
    reply = await this.answer(request, cancellation);
    this.count(-1);
    this.noteTasks(exchange, reply);
    for (const { name, instance } of this.session.gateway.upstreams)
      if (instance?.calls) this.lastWindow.used(tokenId, name);
    this.open.delete(id);
    exchange.finish(reply, statusOf(reply, method));
    return reply;
  }

  protected async receiveMessage({ message, replyTo = "" }: Letter): Promise<void> {
    const [id, method, params] = [message?.get("id"), message?.get("method")?.string, message?.get("params")];
    if (!id || !method || !params) return this.passedOn.get(replyTo)?.cancel(new Error(DISCONNECTED));
    const cancellation = new Cancellation();
    this.passedOn.set(replyTo, cancellation);
    this.count(1);
    const reply = await this.answer({ id, method, params }, cancellation);
    if (!cancellation.reason) this.shared.inboxes.reply(replyTo, reply);
    this.count(-1);
    this.passedOn.delete(replyTo);
  }

  protected exchangeOf(request: Json): Exchange | undefined {
    return this.open.get(request);
  }

  protected send(message: Json, request: Json | undefined): void {
    if (request) this.open.get(request)?.event(message);
  }

  private async answer(request: ModernRequest, cancellation: Cancellation): Promise<Json> {
    const { id, method } = request;
    try {
      const state = this.states.open(request);
      if (state && state.windowId !== this.id) return await this.passOn(request, state.windowId, cancellation);
      const params = state ? request.params.with({ requestState: state.handle }) : request.params;
      const result = await this.session.serve({ id, method, params, cancellation });
      return Json.object({ jsonrpc: VERSION, id, result: this.states.seal(request, result) });
    } catch (error) {
      return failure(id, error instanceof RpcError ? error : new RpcError(INTERNAL_ERROR, messageOf(error)));
    }
  }

  /** For the answer to a question that another window has asked. */
  private async passOn(request: ModernRequest, windowId: string, cancellation: Cancellation): Promise<Json> {
    const message = Json.object({ ...request });
    const reply = await this.shared.inboxes.ask(replicaOf(windowId), this.address, message, cancellation);
    if (reply) return reply;
    throw notRun(
      "The call that asked this question has ended, or has been stopped with its replica, so the answer did not reach it. " +
        "What it did before it asked has been done. To start anew, send the request with no requestState.",
    );
  }
}

function replicaOf(windowId: string): string {
  return windowId.slice(0, windowId.indexOf("-"));
}

function statusOf(reply: Json, method: string): number {
  const code = Number(reply.get("error")?.get("code")?.text);
  // In a call, that code is a server's word about something of its own.
  if (code === METHOD_NOT_FOUND && method !== "tools/call") return 404;
  return MODERN_ERRORS.includes(code) ? 400 : 200;
}
