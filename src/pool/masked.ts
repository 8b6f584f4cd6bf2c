import { loginsIn } from "../config/credentials.ts";
import { globMatcher } from "../config/glob.ts";
import { mask } from "../config/mask.ts";
import { type Caller, type ConnectContext, NotRunError, type Upstream } from "../upstreams/upstream.ts";
import { RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";
import { META, type ToolDefinition } from "../wire/protocol.ts";
import { fetchList, hasList } from "./catalog/fetch.ts";
import { JsonMask, STAND_IN } from "./mask-json.ts";
import type { MaskedSkills } from "./masked-skills.ts";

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
    idleCaller: boundary.caller(context.idleCaller),
    notification: (method, params) => context.notification(method, boundary.notification(params)),
    lost: (cause) => context.lost(boundary.error(cause)),
  }).catch((error) => Promise.reject(boundary.error(error)));
  const { profile } = upstream;
  if (secrets.size > 0) Object.assign(profile, boundary.json.report(Json.of(profile)).value, { era: profile.era });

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
class Boundary {
  readonly json: JsonMask;
  private skills: MaskedSkills | undefined;
  /** The addresses that the host subscribed with. It may know one with a secret from a tool's result. */
  private readonly subscribed = new Set<string | undefined>();

  constructor(private readonly context: ConnectContext) {
    this.json = new JsonMask(context.secrets);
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
    try {
      let sent = params;
      if (this.context.secrets.size > 0 && !isList && params.mentions(STAND_IN)) {
        sent = tool ? this.restoredCall(params, caller, tool) : await this.restored(upstream, params, caller);
      }
      const result = await send(method, sent, this.caller(caller), tool);
      if (this.context.secrets.size === 0) return result;
      if (method === "tools/call") {
        const meta = result.get("_meta");
        const info = meta?.get(META.serverInfo);
        return info ? result.with({ _meta: meta?.with({ [META.serverInfo]: this.json.report(info) }) }) : result;
      }
      if (method.startsWith("skills/")) {
        const { MaskedSkills } = await import("./masked-skills.ts");
        this.skills ??= new MaskedSkills(this.json);
        // A list is read at each connect, which is too often to fetch every file of a remote server.
        const mayRead = !(isList && "url" in this.context.launch.upstream);
        const read = (uri: Json): Promise<Json> => send("resources/read", Json.object({ uri }), this.caller(caller));
        return await this.skills.offer(result, mayRead ? read : undefined);
      }
      const masked = this.json.offer(result);
      // A cursor goes nowhere but back to the server.
      return isList && masked !== result ? masked.with({ nextCursor: result.get("nextCursor") }) : masked;
    } catch (error) {
      throw this.error(error);
    }
  }

  /** The same caller, with what it is told and asked masked. */
  caller(caller: Caller): Caller {
    const masked: Pick<Caller, "notify" | "ask"> = {
      notify: (method, params) => caller.notify(method, this.json.report(params)),
      ask: (method, params, cancellation, key) => {
        const question = this.json.offer(params);
        // The server's reason for withdrawing a question goes to the host too.
        const unlisten = cancellation.listen((reason) => void this.error(reason));
        const answer = caller.ask(method, question, cancellation, key);
        answer.then(unlisten, unlisten);
        return question === params ? answer : answer.then((given) => this.json.restore(given, isIn(question.text)));
      },
    };
    return Object.assign(Object.create(caller), masked);
  }

  notification(params: Json): Json {
    const masked = this.json.offer(params);
    const uri = params.get("uri");
    return masked !== params && uri && this.subscribed.has(uri.string) ? masked.with({ uri }) : masked;
  }

  /** Masks an error and its causes in place, since their classes say whether a call may have run. */
  error<Thrown>(error: Thrown): Thrown {
    const seen = new Set<unknown>();
    for (let each: unknown = error; each instanceof Error && !seen.has(each); each = each.cause) {
      seen.add(each);
      const message = mask(each.message, this.context.secrets);
      // The stack quotes the message. Some errors' messages cannot be assigned to.
      const masked = { value: message, writable: true };
      if (message !== each.message) Object.defineProperties(each, { message: masked, stack: masked });
      if (each instanceof RpcError) Object.assign(each, { body: this.json.report(each.body) });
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
