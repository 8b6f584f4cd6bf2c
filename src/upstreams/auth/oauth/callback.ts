import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../../text/message.ts";

export const CALLBACK_PATH = "/callback";

/** Where the browser comes back to, on this machine alone. */
export class CallbackServer {
  /** Takes the query that a browser has come with, and resolves to what the page is to say. */
  onReturn: ((query: URLSearchParams) => Promise<Page>) | undefined;
  private readonly server: Server = createServer((request, response) => void this.answer(request.url ?? "", response));
  private readonly answering = new Set<Promise<unknown>>();

  /** Resolves to the port, which is any free one unless `fixedPort` is given. */
  async listen(fixedPort: number | undefined): Promise<number> {
    try {
      await once(this.server.listen(fixedPort ?? 0, "127.0.0.1"), "listening");
    } catch (error) {
      const cause =
        (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? "another program uses it" : messageOf(error);
      throw new Error(`cannot listen on ${fixedPort ? `port ${fixedPort} (oauth.callbackPort)` : "a port"}: ${cause}`);
    }
    return (this.server.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    this.server.close();
    await Promise.allSettled(this.answering);
    this.server.closeAllConnections();
  }

  private async answer(target: string, response: ServerResponse): Promise<void> {
    if (!this.onReturn || !target.startsWith(`${CALLBACK_PATH}?`))
      return show(response, { ok: false, text: "There is nothing here." });
    this.answering.add(once(response, "close"));
    show(response, await this.onReturn(new URLSearchParams(target.slice(CALLBACK_PATH.length))));
  }
}

export interface Page {
  ok: boolean;
  text: string;
}

function show(response: ServerResponse, { ok, text }: Page): void {
  const escaped = text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  response
    .writeHead(ok ? 200 : 400, {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": "default-src 'none'",
      "cache-control": "no-store",
    })
    .end(
      `<!doctype html><meta name="color-scheme" content="light dark"><title>mcp-facade</title><h1>mcp-facade</h1><p>${escaped}</p>`,
    );
}
