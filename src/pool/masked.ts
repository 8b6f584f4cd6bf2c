import { loginsIn } from "../config/credentials.ts";
import { globMatcher } from "../config/glob.ts";
import { maskAtOnce } from "../config/mask.ts";
import { SLICE_STEPS, withinSteps } from "../config/mask-effort.ts";
import type { Launch } from "../upstreams/launch.ts";
import { type Caller, type ConnectContext, NotRunError, type Upstream } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { META, type ToolDefinition } from "../wire/protocol.ts";
import { fetchList, hasList } from "./catalog/fetch.ts";
import { JsonMask, type MaskUse, STAND_IN } from "./mask-json.ts";
import { MaskedQueue, maskSoon } from "./mask-soon.ts";
import type { MaskedSkills } from "./masked-skills.ts";
import { type Masker, MaskingCaller } from "./masking-caller.ts";

/** Connects so that all which the server says, but for a tool's own result, reaches the rest of the gateway masked. */
export async function connectMasked(
  connect: (context: ConnectContext) => Promise<Upstream>,
  context: ConnectContext,
): Promise<Upstream> {
  const { launch, secrets } = context;
  if ("url" in launch.upstream) {
    const proxies = Object.entries(launch.origin.env).flatMap(([name, url]) => (/_proxy$/i.test(name) && url) || []);
    for (const secret of [launch.upstream.url, ...proxies].flatMap(loginsIn)) secrets.add(secret);
  }
  const boundary = new Boundary(context);
  const upstream = await connect({
    ...context,
    idleCaller: new MaskingCaller(context.idleCaller, boundary),
    notification: (method, params) => boundary.notification(method, params),
    lost: (cause) => context.lost(boundary.errorAtOnce(cause)),
  }).catch((error) => boundary.rethrow(error));
  const { profile } = upstream;
  if (secrets.size > 0)
    Object.assign(profile, (await boundary.masked("report", Json.of(profile))).value, { era: profile.era });

  const send = upstream.request.bind(upstream);
  // An HTTP server's first token may come during a request.
  const mayGainSecrets = "url" in launch.upstream;
  upstream.request = (method, params, caller, tool) =>
    secrets.size === 0 && !mayGainSecrets
      ? send(method, params, caller, tool)
      : boundary.request(upstream, send, method, params, caller, tool);
  return upstream;
}

/** What passes between the gateway and one connection. */
class Boundary implements Masker {
  private readonly json: JsonMask;
  private readonly queue = new MaskedQueue();
  private skills: MaskedSkills | undefined;
  /** The addresses that the host subscribed with. It may know one with a secret from a tool's result. */
  private readonly subscribed = new Set<string | undefined>();

  constructor(private readonly context: ConnectContext) {
    this.json = new JsonMask(context.secrets, namesOf(context.launch));
  }

  masked(use: MaskUse, json: Json): Json | Promise<Json> {
    return maskSoon(this.json, use, json);
  }

  async request(
    upstream: Upstream,
    send: Upstream["request"],
    method: string,
    params: Json,
    caller: Caller,
    tool: ToolDefinition | undefined,
  ): Promise<Json> {
    if (method === "resources/subscribe") this.subscribed.add(params.get("uri")?.string);
    if (method === "resources/unsubscribe") this.subscribed.delete(params.get("uri")?.string);
    const isList = method.endsWith("/list");
    const masking = new MaskingCaller(caller, this);
    try {
      let sent = params;
      if (this.context.secrets.size > 0 && !isList && params.mentions(STAND_IN)) {
        sent = tool ? this.restoredCall(params, caller, tool) : await this.restored(upstream, params, caller);
      }
      const result = await send(method, sent, masking, tool);
      if (masking.backlog) await masking.backlog;
      if (this.context.secrets.size === 0) return result;
      if (method === "tools/call") {
        const meta = result.get("_meta");
        const info = meta?.get(META.serverInfo);
        return info
          ? result.with({ _meta: meta?.with({ [META.serverInfo]: await this.masked("report", info) }) })
          : result;
      }
      if (method.startsWith("skills/")) {
        const { MaskedSkills } = await import("./masked-skills.ts");
        this.skills ??= new MaskedSkills(async (json) => this.masked("offer", json));
        // A list is read at each connect, which is too often to fetch every file of a remote server.
        const mayRead = !(isList && "url" in this.context.launch.upstream);
        const read = (uri: Json): Promise<Json> => send("resources/read", Json.object({ uri }), masking);
        return await this.skills.offer(result, mayRead ? read : undefined);
      }
      const masked = await this.masked("offer", result);
      // A cursor goes nowhere but back to the server.
      return isList && masked !== result ? masked.with({ nextCursor: result.get("nextCursor") }) : masked;
    } catch (error) {
      await masking.backlog;
      return this.rethrow(error);
    }
  }

  restoredAnswer(answer: Json, question: Json): Json {
    return this.json.restore(answer, isIn(question.text));
  }

  notification(method: string, params: Json): void {
    const uri = params.get("uri");
    const pass = (masked: Json): void =>
      this.context.notification(
        method,
        masked !== params && uri && this.subscribed.has(uri.string) ? masked.with({ uri }) : masked,
      );
    this.queue.add(params, (json) => this.masked("offer", json), pass);
  }

  /** Masks an error and its causes in place, since their classes say whether a call may have run. */
  async rethrow(error: unknown): Promise<never> {
    for (const each of this.context.secrets.size > 0 ? causesOf(error) : []) {
      const isFromBody = each instanceof RpcError && each.body.get("message")?.string === each.message;
      if (each instanceof RpcError) Object.assign(each, { body: await this.masked("report", each.body) });
      const message = isFromBody ? each.body.get("message") : await this.masked("report", Json.of(each.message));
      setMessage(each, message?.string ?? "");
    }
    throw error;
  }

  /** The same for an error that cannot wait. It only gives a reason, so the start of a long one is enough. */
  errorAtOnce(error: Error): Error {
    for (const each of this.context.secrets.size > 0 ? causesOf(error) : []) {
      setMessage(each, maskAtOnce(each.message, this.context.secrets));
      if (!(each instanceof RpcError)) continue;
      const { value } = withinSteps(SLICE_STEPS, () => this.json.report(each.body));
      Object.assign(each, { body: value ?? Json.of({ code: each.code, message: each.message }) });
    }
    return error;
  }

  /** A tool's result is not masked, so it is given only what its own definition holds. */
  private restoredCall(params: Json, caller: Caller, tool: ToolDefinition): Json {
    const sent = this.json.restore(params, isIn(JSON.stringify([tool.name, tool.inputSchema])));
    const { deny, confirm } = this.context.settings(caller);
    const matches = globMatcher([...deny, ...confirm]);
    const isRuled = (name: string): boolean => matches(name) || matches(`${this.context.launch.name}__${name}`);
    if (isRuled(sent.get("name")?.string ?? "") && !isRuled(tool.name)) {
      throw new NotRunError(`a rule matches the tool by a name that holds a secret. Write "${tool.name}" in the rule.`);
    }
    return sent;
  }

  /** The host may have the name from a stored catalog, which this connection has yet to list. */
  private async restored(upstream: Upstream, params: Json, caller: Caller): Promise<Json> {
    if (this.json.restore(params).mentions(STAND_IN)) {
      const lists = ["prompts", "resources", "resourceTemplates", "skills"] as const;
      await Promise.allSettled(
        lists
          .filter((list) => list !== "skills" || hasList(upstream.profile.capabilities, list))
          .map((list) => fetchList(upstream, list, caller)),
      );
    }
    return this.json.restore(params);
  }
}

function isIn(json: string): (text: string) => boolean {
  return (text) => json.includes(JSON.stringify(text));
}

function causesOf(error: unknown): Set<Error> {
  const causes = new Set<Error>();
  for (let each = error; each instanceof Error && !causes.has(each); each = each.cause) causes.add(each);
  return causes;
}

function setMessage(error: Error, message: string): void {
  // The stack quotes the message. Some errors' messages cannot be assigned to.
  const masked = { value: message, writable: true };
  if (message !== error.message) Object.defineProperties(error, { message: masked, stack: masked });
}

/** The entry's name, and that of its host, program or package. */
function namesOf({ name, upstream }: Launch): string {
  if ("url" in upstream) return `${name} ${/:\/\/(?:[^/]*@)?([^/?#]*)/.exec(upstream.url)?.[1]}`;
  const words = "command" in upstream ? [upstream.command, ...(upstream.args ?? [])] : [];
  return [name, ...words.filter((word) => /^[^=]*(mcp|server)[^=]*$/i.test(word) && !word.includes("://"))].join(" ");
}
