import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Host, ModelEvent, ToolCall, Turn } from "./host.ts";

export interface Listening {
  origin: string;
  close(): void;
}

export interface Model extends Listening {
  /** The requests that offered the gateway's tools. A host makes others, such as for a title. */
  turns: Turn[];
}

/** A loopback stand-in for the host's model API, which makes the given calls one after another. */
export async function startModel(
  host: Host,
  calls: ToolCall[],
  heard: (body: unknown) => void,
  beforeLastWords?: () => Promise<void>,
): Promise<Model> {
  const turns: Turn[] = [];
  const api = await serveModel(host.modelPath, async (body) => {
    heard(body);
    const turn = host.readTurn(body);
    const call = turn.tools.length > 0 ? calls[turn.results.length] : undefined;
    if (turn.tools.length > 0) turns.push(turn);
    if (turn.tools.length > 0 && !call) await beforeLastWords?.();
    return host.answer(`turn${turns.length}`, call);
  });
  return { ...api, turns };
}

export function serveModel(
  path: string,
  answer: (body: unknown) => ModelEvent[] | Promise<ModelEvent[]>,
): Promise<Listening> {
  return listen(async (request, response) => {
    if (request.method !== "POST" || request.url?.split("?")[0] !== path) {
      response.writeHead(404).end();
      return;
    }
    const events = await answer(await json(request));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
}

export async function listen(listener: RequestListener): Promise<Listening> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
