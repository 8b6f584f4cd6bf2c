import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape as unescapePath } from "node:querystring";
import type { Origin } from "../../config/origin.ts";
import { Pool } from "../../pool/pool.ts";
import { messageOf } from "../../text/message.ts";
import { now, sleep } from "../../time/wait.ts";
import { INTERNAL_ERROR } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import { AuditLog } from "./audit.ts";
import { Authenticator, METADATA_PATH } from "./auth/authenticator.ts";
import type { Grant } from "./auth/grant.ts";
import { messageIn, readBody } from "./body.ts";
import { answerPreflight, guardAgainstBrowsers } from "./browser-guard.ts";
import { Endpoint } from "./endpoint.ts";
import { Exchange } from "./exchange.ts";
import { Metrics } from "./metrics.ts";
import { ProcessLimit } from "./process-limit.ts";
import { Refusal } from "./refusal.ts";
import { Inboxes } from "./replicas/inboxes.ts";
import { SharedFolder } from "./replicas/shared-folder.ts";
import { type Scope, ServedConfig } from "./served-config.ts";
import { SlotTable } from "./slot-table.ts";
import { User } from "./user.ts";
import { userOrigin } from "./user-origin.ts";
import type { Shared } from "./window.ts";

const TEND_MS = 250;
const INBOX_MS = 100;
const SWEEP_MS = 1000;
const SWEEP_FOLDER_MS = 6 * 3_600_000;
const MCP_PATH = /^\/mcp(?:\/([^/]+))?\/?$/;

/** All that one `serve` process holds, and where each HTTP request goes. */
export class Service {
  readonly config: ServedConfig;
  /** Whether a load balancer has shown itself, by a health check or a forwarded request. */
  isBalanced = false;
  private readonly pool: Pool = new Pool("alone", undefined, (launch) => this.processes.admitServer(launch));
  private readonly processes: ProcessLimit = new ProcessLimit(
    () => this.pool.instances,
    () => this.config.settings.limits.processes,
  );
  private readonly metrics = new Metrics();
  private readonly users = new Map<string, User>();
  private readonly exchanges = new SlotTable<number, Exchange>();
  private readonly waiting: ServerResponse[] = [];
  private lastExchange = 0;
  private readonly audit: AuditLog;
  private readonly authenticator: Authenticator;
  private readonly shared: Shared;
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
    const folder = new SharedFolder(origin.home, origin.warn);
    this.config = config;
    this.audit = new AuditLog(() => config.settings.audit, origin.warn);
    this.authenticator = new Authenticator(config, origin);
    const inboxes = new Inboxes(folder, randomBytes(6).toString("hex"));
    this.shared = { pool: this.pool, config, audit: this.audit, folder, inboxes, isDraining: false };
    this.endpoint = new Endpoint(this.shared);
    inboxes.open();
    setInterval(() => this.endpoint.deliverLetters(), INBOX_MS).unref();
    const sweepFolder = (): unknown => folder.sweep().catch((error) => origin.warn(messageOf(error)));
    sweepFolder();
    setInterval(sweepFolder, SWEEP_FOLDER_MS).unref();
    setInterval(() => this.exchanges.values().forEach((exchange) => void exchange.tend()), TEND_MS).unref();
    setInterval(() => this.sweep(), SWEEP_MS).unref();
  }

  /** Fails the health check from now on. */
  startDrain(): void {
    this.shared.isDraining = true;
  }

  /** Ends the streams that only wait for news, and says whether anything else is still open. */
  windDown(): boolean {
    for (const exchange of this.exchanges.values()) exchange.stopListening?.();
    return this.exchanges.size > 0 || this.endpoint.windows.some(({ isBusy }) => isBusy);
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
    this.shared.inboxes.close();
  }

  /**
   * Requests wait until the event loop has read all that is there. They then share one look at the config and at each
   * token's file, and reach their server in one write.
   */
  readonly handle = (_request: IncomingMessage, response: ServerResponse): void => {
    if (this.waiting.push(response) === 1) setImmediate(this.serveWaiting);
  };

  private readonly serveWaiting = (): void => {
    const recalled = new Map<string | undefined, Grant | undefined>();
    for (const response of this.waiting.splice(0)) void this.serve(response.req, response, recalled);
  };

  /** `recalled` has the grants that were checked in this turn, by `Authorization` header. */
  private async serve(
    request: IncomingMessage,
    response: ServerResponse,
    recalled: Map<string | undefined, Grant | undefined>,
  ): Promise<void> {
    let message: Json | undefined;
    try {
      const path = request.url?.split("?", 1)[0] ?? "";
      if (this.shared.isDraining) response.setHeader("connection", "close");
      if (this.answerOpenly(request, response, path)) return;
      const { authorization } = request.headers;
      if (!recalled.has(authorization)) recalled.set(authorization, this.authenticator.recall(request));
      const grant = recalled.get(authorization) ?? (await this.authenticator.authenticate(request));
      if (response.destroyed) return;
      if (path === "/metrics") return this.answerMetrics(response);
      const exchange = this.begin(request, response, grant, this.scopeOf(path, grant));
      if (request.method === "GET") return this.endpoint.get(exchange);
      if (request.method === "DELETE") return await this.endpoint.delete(exchange);
      if (request.method !== "POST") throw new Refusal(405, "Use POST.", { allow: "GET, POST, DELETE" });
      const body = readBody(exchange);
      message = messageIn(body instanceof Promise ? await body : body, exchange);
      if (exchange.isClosed) return;
      const reply = await this.endpoint.post(exchange, message);
      if (exchange.isOverLimit) this.metrics.refused(429);
      else if (reply) this.metrics.answered(message.get("method")?.string, reply, now() - exchange.startedAt);
    } catch (error) {
      this.refuse(response, error, message?.get("id"));
    }
  }

  /** Answers what needs no token, and says whether it did. */
  private answerOpenly(request: IncomingMessage, response: ServerResponse, path: string): boolean {
    this.isBalanced ||= path === "/healthz" || request.headers["x-forwarded-for"] !== undefined;
    if (path === "/healthz") {
      response.writeHead(this.shared.isDraining ? 503 : 200).end(this.shared.isDraining ? "draining\n" : "ok\n");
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
      mcp_facade_open_tasks: [...this.users.values()].reduce((sum, { openTasks }) => sum + openTasks, 0),
      mcp_facade_processes: this.processes.users.length,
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
    const { config, exchanges } = this;
    const user = this.users.get(grant.user) ?? this.addUser(grant.user);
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

  private addUser(name: string): User {
    const origin = userOrigin(this.origin, name, () => this.processes.admitResident(name));
    const user = new User(origin, () => this.config.settings.limits);
    this.users.set(name, user);
    return user;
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

  private sweep(): void {
    this.config.check();
    this.audit.flush();
    const { idleMs } = this.config.settings.limits;
    void this.endpoint.closeWhere((window) => window.isOver(idleMs));
    for (const window of this.endpoint.windows) window.tend();
    for (const { link, calls, subscriptions } of this.pool.instances) {
      if (link.running && calls > 0 && subscriptions.size === 0 && !link.wasBusyWithin(idleMs))
        link.replace("was idle");
    }
    for (const [name, user] of this.users) if (user.isIdle) this.users.delete(name);
  }
}
