import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { type Era, LEGACY_VERSION, MODERN_VERSION } from "../../src/wire/protocol.ts";
import { HELLO, MODERN_META, SILENCE_MS } from "./connection.ts";

/** A host of either era that sends any request to `serve`, one at a time. */
export class HttpHost {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly headers: Record<string, string>;
  private lastId = 0;

  constructor(
    private readonly url: string,
    token: string,
    private readonly era: Era,
  ) {
    this.headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": era === "modern" ? MODERN_VERSION : LEGACY_VERSION,
    };
  }

  async initialize(): Promise<void> {
    if (this.era === "modern") return void (await this.request("server/discover", {}));
    await this.request("initialize", HELLO);
    await this.post({ method: "notifications/initialized" }, {});
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    const id = ++this.lastId;
    const name = "name" in params && { "mcp-name": String(params.name) };
    const body = await (this.era === "modern"
      ? this.post({ id, method, params: { ...params, _meta: MODERN_META } }, { "mcp-method": method, ...name })
      : this.post({ id, method, params }, {}));
    const messages = body.startsWith("{") ? [body] : (body.match(/(?<=^data: ?)\{.*/gm) ?? []);
    const reply = messages.map((message) => JSON.parse(message)).find((message) => message.id === id);
    if (!reply?.result) throw new Error(`${method}: ${body}`);
    return reply.result;
  }

  close(): void {
    this.agent.destroy();
  }

  private post(message: object, more: object): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { method: "POST", agent: this.agent, timeout: SILENCE_MS, headers: { ...this.headers, ...more } };
      const sent = request(this.url, options, (response) => {
        const session = response.headers["mcp-session-id"];
        if (session) this.headers["mcp-session-id"] = String(session);
        resolve(text(response));
      });
      sent.on("timeout", () => sent.destroy(new Error("it gave no answer in time"))).on("error", reject);
      sent.end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
  }
}
