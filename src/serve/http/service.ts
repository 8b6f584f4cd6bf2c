import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape as unescapePath } from "node:querystring";
import type { Origin } from "../../config/origin.ts";
import type { Instance } from "../../pool/instance.ts";
import { Pool } from "../../pool/pool.ts";
import { messageOf } from "../../text/message.ts";
import { now, sleep } from "../../time/wait.ts";
import type { Launch } from "../../upstreams/launch.ts";
import { NotRunError } from "../../upstreams/upstream.ts";
import { INTERNAL_ERROR } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import { AuditLog } from "./audit.ts";
import { Authenticator, METADATA_PATH } from "./auth/authenticator.ts";
import type { Grant } from "./auth/grant.ts";
import { readMessage } from "./body.ts";
import { answerPreflight, guardAgainstBrowsers } from "./browser-guard.ts";
import { endOfTurn } from "./end-of-turn.ts";
import { Endpoint } from "./endpoint.ts";
import { Exchange } from "./exchange.ts";
import { SessionIds } from "./legacy/session-ids.ts";
import { Metrics } from "./metrics.ts";
import { Refusal } from "./refusal.ts";
import { type Scope, ServedConfig } from "./served-config.ts";
import { SlotTable } from "./slot-table.ts";
import { User } from "./user.ts";
import { userOrigin } from "./user-origin.ts";

const TEND_MS = 250;
const SWEEP_MS = 1000;
const SWEEP_IDS_MS = 6 * 3_600_000;
const MCP_PATH = /^\/mcp(?:\/([^/]+))?\/?$/;

/** All that one `serve` process holds, and where each HTTP request goes. */
export class Service {
  readonly config: ServedConfig;
  isDraining = false;
  /** Whether a load balancer has shown itself, by a health check or a forwarded request. */
  isBalanced = false;
  private readonly pool = new Pool("alone", undefined, (launch) => this.admitProcess(launch));
  private readonly metrics = new Metrics();
  private readonly users = new Map<string, User>();
  private readonly exchanges = new SlotTable<number, Exchange>();
  private lastExchange = 0;
  private readonly audit: AuditLog;
  private readonly authenticator: Authenticator;
  private readonly endpoint: Endpoint;

  /** Throws a ConfigError if it cannot start. */
  constructor(
    configFile: string | undefined,
    private readonly origin: Origin,
    private readonly listenHost: string,
  ) {
    const config = new ServedConfig(configFile, origin, () => {
      this.authenticator.configChanged();
      for (const window of this.endpoint.windows) window.configChanged();
    });
    const ids = new SessionIds(origin.home);
    this.config = config;
    this.audit = new AuditLog(() => config.settings.audit, origin.warn);
    this.authenticator = new Authenticator(config, origin);
    this.endpoint = new Endpoint({ pool: this.pool, config, audit: this.audit }, ids);
    const sweepIds = (): unknown => ids.sweep().catch((error) => origin.warn(messageOf(error)));
    sweepIds();
    setInterval(sweepIds, SWEEP_IDS_MS).unref();
    setInterval(() => this.exchanges.values().forEach((exchange) => void exchange.tend()), TEND_MS).unref();
    setInterval(() => this.sweep(), SWEEP_MS).unref();
  }

  /** Ends the streams that only wait for news, and says whether anything else is still open. */
  windDown(): boolean {
    for (const exchange of this.exchanges.values()) exchange.stopListening?.();
    return this.exchanges.size > 0 || this.endpoint.windows.some(({ working }) => working > 0);
  }

  async close(): Promise<void> {
    // The pool goes first, so that calls in flight are answered with the cause.
    await this.pool.close();
    await sleep(0);
    this.audit.close();
    await this.endpoint.closeWhere(() => true);
    // Calls that waited for their user have ended only now.
    await sleep(0);
    this.audit.close();
  }

  readonly handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    let message: Json | undefined;
    try {
      const path = request.url?.split("?", 1)[0] ?? "";
      if (this.isDraining) response.setHeader("connection", "close");
      if (this.answerOpenly(request, response, path)) return;
      const grant = this.authenticator.recall(request) ?? (await this.authenticator.authenticate(request));
      if (response.destroyed) return;
      if (path === "/metrics") return this.answerMetrics(response);
      const exchange = this.begin(request, response, grant, this.scopeOf(path, grant));
      if (request.method === "GET") return this.endpoint.get(exchange);
      if (request.method === "DELETE") return await this.endpoint.delete(exchange);
      if (request.method !== "POST") throw new Refusal(405, "Use POST.", { allow: "GET, POST, DELETE" });
      message = await readMessage(exchange);
      await endOfTurn();
      if (exchange.isClosed) return;
      const reply = await this.endpoint.post(exchange, message);
      if (reply) this.metrics.answered(message.get("method")?.string, reply, now() - exchange.startedAt);
    } catch (error) {
      this.refuse(response, error, message?.get("id"));
    }
  };

  /** Answers what needs no token, and says whether it did. */
  private answerOpenly(request: IncomingMessage, response: ServerResponse, path: string): boolean {
    this.isBalanced ||= path === "/healthz" || request.headers["x-forwarded-for"] !== undefined;
    if (path === "/healthz") {
      response.writeHead(this.isDraining ? 503 : 200).end(this.isDraining ? "draining\n" : "ok\n");
      return true;
    }
    this.config.check();
    guardAgainstBrowsers(request, response, this.config.settings, this.listenHost);
    if (request.method === "OPTIONS") {
      answerPreflight(request, response);
      return true;
    }
    if (path === "/metrics" || MCP_PATH.test(path)) return false;
    const metadata = path.startsWith(METADATA_PATH) && this.authenticator.metadata(request);
    if (!metadata) throw new Refusal(404, "There is nothing here. The gateway is at /mcp.");
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
    return true;
  }

  private answerMetrics(response: ServerResponse): void {
    const text = this.metrics.render({
      mcp_facade_sessions: this.endpoint.windows.length,
      mcp_facade_open_requests: this.exchanges.size,
      mcp_facade_processes: [...this.pool.instances].filter(hasProcess).length,
      process_resident_memory_bytes: process.memoryUsage.rss(),
    });
    response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(text);
  }

  private scopeOf(path: string, { profile }: Grant): Scope {
    const name = MCP_PATH.exec(path)?.[1];
    if (name === undefined) return { profile, server: undefined };
    const scope = { profile, server: unescapePath(name).toLowerCase() };
    if (this.config.select(scope).servers.length === 0)
      throw new Refusal(404, "No server of that name is served to you.");
    return scope;
  }

  private begin(request: IncomingMessage, response: ServerResponse, grant: Grant, scope: Scope): Exchange {
    const { config, users, exchanges } = this;
    const user = users.get(grant.user) ?? new User(userOrigin(this.origin, grant.user), () => config.settings.limits);
    users.set(grant.user, user);
    user.admitConnection();
    const exchange = new Exchange(request, response, grant, user, scope, config.settings.limits);
    const key = ++this.lastExchange;
    exchanges.set(key, exchange);
    user.connections++;
    response.on("close", () => {
      exchanges.delete(key);
      user.connections--;
      exchange.close();
    });
    return exchange;
  }

  private refuse(response: ServerResponse, error: unknown, id: Json | undefined): void {
    if (!(error instanceof Refusal)) this.origin.warn(`internal error: ${(error as Error).stack ?? error}`);
    const refusal =
      error instanceof Refusal
        ? error
        : new Refusal(500, "The gateway failed. Its log has the cause.", {}, INTERNAL_ERROR);
    this.metrics.refused(refusal.status);
    if (response.headersSent) response.destroy();
    else refusal.send(response, id);
  }

  private admitProcess({ origin, upstream }: Launch): void {
    if (origin.user === undefined || !isProcess(upstream)) return;
    const { processes } = this.config.settings.limits;
    const own = [...this.pool.instances].filter((each) => each.launch.origin.user === origin.user && hasProcess(each));
    if (own.length < processes) return;
    throw new NotRunError(
      `you already have ${processes} servers running ($serve.limits.processes), so nothing was run`,
    );
  }

  private sweep(): void {
    this.config.check();
    this.audit.flush();
    const { idleMs } = this.config.settings.limits;
    void this.endpoint.closeWhere((window) => window.isOver(idleMs));
    for (const window of this.endpoint.windows) window.cancelRevoked();
    for (const { link, calls, subscriptions } of this.pool.instances) {
      if (link.running && calls > 0 && subscriptions.size === 0 && !link.wasBusyWithin(idleMs))
        link.replace("was idle");
    }
    for (const [name, user] of this.users) if (user.isIdle) this.users.delete(name);
  }
}

function hasProcess({ launch, link }: Instance): boolean {
  return isProcess(launch.upstream) && (link.running !== undefined || link.starting);
}

function isProcess(upstream: Launch["upstream"]): boolean {
  return "command" in upstream || "module" in upstream;
}
