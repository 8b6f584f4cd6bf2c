import pLimit from "p-limit";
import { callTool } from "../../gateway/call.ts";
import { DeclinedError } from "../../gateway/error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { resolveCall } from "../../gateway/resolve.ts";
import { isErrorResult } from "../../gateway/results.ts";
import { clipped, oneLine } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import type { Caller } from "../../upstreams/upstream.ts";
import { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";
import { bufferOf, sendable } from "../../wire/transfer.ts";
import { discover } from "../discover.ts";
import { asObject } from "../envelope.ts";
import { contentsOf, joined } from "../results/contents.ts";
import { store } from "../results/fit.ts";
import { runJob } from "../results/offload.ts";
import { LIMITS, type Request } from "./messages.ts";

const LISTED_CALLS = 40;
const ARGS_CHARS = 100;
const FAILURE_CHARS = 200;

/** The calls of one script: a few at a time, on the same path as any other, and remembered in case it fails. */
export class ScriptCalls {
  readonly cancellation = new Cancellation();
  /** What the gateway had to say beside the results, such as that a server lost its state. */
  readonly notices = new Set<string>();
  /** The entries of the servers that it has called. */
  readonly servers = new Set<string>();
  private readonly limit = pLimit(LIMITS.callsAtOnce);
  private readonly history: { call: string; outcome: string }[] = [];
  private readonly caller: Caller;
  private queuedChars = 0;

  constructor(
    private readonly gateway: Gateway,
    outer: Caller,
  ) {
    let progress = 0;
    this.caller = {
      session: outer.session,
      cancellation: this.cancellation,
      capabilities: outer.capabilities,
      logLevel: outer.logLevel,
      defaultLogLevel: outer.defaultLogLevel,
      meta: outer.meta,
      reader: "script",
      get isParked(): boolean | undefined {
        return outer.isParked;
      },
      ask: (method, params, cancellation) => outer.ask(method, params, cancellation),
      // Each call counts from its own start, and the host needs one count that only rises.
      notify: (method, params) =>
        outer.notify(
          method,
          method === "notifications/progress" ? params.with({ progress: ++progress, total: undefined }) : params,
        ),
    };
  }

  /** Resolves to JSON text for the script, or rejects with an error for it to catch. */
  async serve({ type, input }: Request): Promise<string | Uint8Array> {
    if (this.queuedChars + input.length > LIMITS.queuedChars) {
      throw new Error("the calls that are waiting have too much in their arguments");
    }
    this.queuedChars += input.length;
    const [first, ...rest] = Json.parse(input).items();
    try {
      return await this.limit<[], string | Uint8Array>(() => {
        this.gateway.checkConfig();
        return type === "call" ? this.call(first, rest) : this.discover(first);
      });
    } finally {
      this.queuedChars -= input.length;
    }
  }

  /** What has been done, so that a second attempt need not repeat it. */
  report(): string {
    const lines = this.history.map(({ call, outcome }, index) => `${index + 1}. ${call}: ${outcome}`);
    if (lines.length === 0) return "It had made no calls.";
    const hidden = lines.length - LISTED_CALLS;
    if (hidden > 0) {
      const succeeded = this.history
        .slice(LISTED_CALLS / 2, -LISTED_CALLS / 2)
        .filter(({ outcome }) => outcome === "ok").length;
      lines.splice(LISTED_CALLS / 2, hidden, `… ${hidden} more, of which ${succeeded} ok`);
    }
    return ["Calls already made:", ...lines].join("\n");
  }

  private async call(name: Json | undefined, [given = Json.EMPTY, ...surplus]: Json[]): Promise<Uint8Array> {
    const args = asObject(given);
    if (!name?.string || !args || surplus.length > 0) {
      throw new Error("call(tool, args) takes a tool's name and an object, and nothing more");
    }
    const target = await resolveCall(this.gateway, name.string, this.caller);
    if (target.server.builtIn && target.item.name === "run") throw new Error("a script cannot run another script");
    if (this.cancellation.reason) throw this.cancellation.reason;
    const record = { call: `${target.name} ${clipped(args.text, ARGS_CHARS)}`, outcome: "cancelled, outcome unknown" };
    this.history.push(record);
    this.servers.add(target.server.entry);
    try {
      const { result: whole, notice } = await callTool(this.gateway, target, args, this.caller);
      if (notice) this.notices.add(notice);
      const isError = isErrorResult(whole);
      // One that may be too much for the script's memory is kept, so that the tool need not run again.
      const storage = { origin: this.gateway.origin, servers: [target.server.entry], maxChars: undefined };
      if (whole.size > LIMITS.storedBytes) record.call += ` (its result is stored as ${await store(whole, storage)})`;
      const { bytes, hasMedia } = await runJob("unwrap", whole, { isError }).catch(async (error) => {
        throw new Error(`it ran, and its result is stored as ${await store(whole, storage)}, but ${messageOf(error)}`);
      });
      if (isError) throw new Error(JSON.parse(bufferOf(bytes).toString()));
      if (hasMedia) {
        this.notices.add(`${target.name} also gave images or audio, which only a direct call shows.`);
      }
      record.outcome = "ok";
      // The bytes will move to the script's thread, and those of a small result are still the message's own.
      if (bytes.length <= LIMITS.resultBytes) return await sendable([bufferOf(bytes)]);
      throw new Error(
        `${record.call} ran, but a script cannot take a result of over ${LIMITS.resultBytes / 1024 / 1024} MB`,
      );
    } catch (error) {
      if (!this.cancellation.reason) record.outcome = `failed: ${clipped(oneLine(messageOf(error)), FAILURE_CHARS)}`;
      // Or a loop could go on asking until the user gives in.
      if (error instanceof DeclinedError) this.cancellation.cancel(error);
      throw error;
    }
  }

  private async discover(query: Json | undefined): Promise<string> {
    if (this.cancellation.reason) throw this.cancellation.reason;
    const result = await discover(this.gateway, query?.kind === "object" ? query : Json.object({ query }));
    return JSON.stringify([...joined(contentsOf(result).texts)].join(""));
  }
}
