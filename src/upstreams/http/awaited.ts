import type { Json } from "../../wire/json.ts";

/** The requests whose replies may come on a stream that all of them share. */
export class AwaitedReplies {
  private readonly waiting = new Map<string, (reply: Json) => void>();

  /** Runs `work` with a promise of the reply to `request`, which has to be expected before the request is sent. */
  async expecting<Result>(request: Json, work: (reply: Promise<Json>) => Promise<Result>): Promise<Result> {
    const id = `${request.get("id")?.value}`;
    try {
      return await work(new Promise((resolve) => this.waiting.set(id, resolve)));
    } finally {
      this.waiting.delete(id);
    }
  }

  /** Hands a message to the request that it answers, or else to `passOn`. */
  route(message: Json, passOn: (message: Json) => void): void {
    if (message.kind === "array") {
      for (const item of message.eachItem()) item.kind === "array" ? passOn(item) : this.route(item, passOn);
      return;
    }
    const waiting = message.get("method") ? undefined : this.waiting.get(`${message.get("id")?.value}`);
    (waiting ?? passOn)(message);
  }
}
