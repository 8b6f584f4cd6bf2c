// The thread that runs scripts in QuickJS, one at a time. A script can reach only the functions given to the preludes,
// and all that it can change lies in the engine's memory, which is put back byte for byte before the next one.

import { parentPort } from "node:worker_threads";
import imported from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { clipped } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import { now, seconds } from "../../time/wait.ts";
import { Json } from "../../wire/json.ts";
import { bufferOf } from "../../wire/transfer.ts";
import { compareDates } from "../results/dates.ts";
import { calculate, compareDecimals, toFixed } from "../results/decimal.ts";
import { bytesOf } from "../results/pieces.ts";
import { ASSEMBLER, loadBatch, piecesForSandbox, releaseBatches } from "./feed.ts";
import { canHideChanges, LONG_ARRAY } from "./long-array.ts";
import { computeMsFor, type FromScript, LIMITS, type Reply } from "./messages.ts";
import { MARK, marked, NUMBERS, unmarked } from "./numbers.ts";
import { withCheckedOperators } from "./operators.ts";
import { PRELUDE } from "./prelude.ts";
import { snapshotOf } from "./snapshot.ts";

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer } };

const PAGE_BYTES = 64 * 1024;
const INITIAL_PAGES = 256;
const STACK_BYTES = 512 * 1024;
const CAUSE_CHARS = 4000;
/** QuickJS asks for the time far more often than this, so a longer gap is mostly a pause of the process. */
const MAX_GAP_MS = 1000;
/** After more than this the thread ends, which frees the memory at once, and leaves no long array behind. */
const REUSE_BYTES = 1024 * 1024;
const FILE = "script";

const post = (message: FromScript): void => parentPort?.postMessage(message);
// This build of QuickJS cannot count its own allocations, so the bound is on the memory that it lives in.
const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: LIMITS.memoryBytes / PAGE_BYTES });
const UNUSED = { spentMs: 0, countedAt: 0, requests: 0, open: 0, resultBytes: 0, logChars: 0, ended: false };
let usage = { ...UNUSED };

// With nothing to keep its loop going, Node would wait for V8 to optimize the engine before it reads the first script.
parentPort?.ref();
serve().catch((error) => fail(messageOf(error)));

async function serve(): Promise<void> {
  // Its types describe the CommonJS module around the variant.
  const variant = imported as unknown as QuickJSSyncVariant;
  const emscriptenModule = { compiled: (engine: object) => post({ type: "compiled", engine }) };
  const quickjs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory, emscriptenModule } as never));
  const vm = quickjs.newContext();
  vm.runtime.setMaxStackSize(STACK_BYTES);
  vm.runtime.setInterruptHandler(isOutOfTime);

  const gatewayFunctions: ((...args: QuickJSHandle[]) => void)[] = [
    (type, id, input) => request(vm.getString(type) as "call", vm.getNumber(id), unmarked(vm.getString(input))),
    (text) => log(JSON.parse(vm.getString(text))),
    (error) => fail(explain(vm.dump(error))),
  ];
  const invoke = (fn: QuickJSHandle, ...args: QuickJSHandle[]): QuickJSHandle => {
    const outcome = vm.callFunction(fn, vm.undefined, ...args);
    if (outcome.error) throw vm.dump(outcome.error);
    return outcome.value;
  };
  /** Lets the script go as far as it can. Only this time counts against it. */
  const step = (act: () => void): void => {
    usage.countedAt = now();
    let isReusable = false;
    try {
      act();
      const jobs = vm.runtime.executePendingJobs();
      if (jobs.error) throw vm.dump(jobs.error);
      if (isOutOfTime()) throw undefined;
      // Not at its return: what it started and didn't await is finished too.
      const outcome = usage.open === 0 ? vm.dump(invoke(vm.getProp(api, "outcome"))) : undefined;
      // Writing the outcome may have run the script's code. The answer to a call from there must not go to the next script.
      if (usage.open === 0) isReusable = finish(outcome);
    } catch (error) {
      fail(explain(error));
    }
    countTime();
    if (!usage.ended) post({ type: "idle" });
    else if (isReusable) {
      restore();
      usage = { ...UNUSED };
    }
  };

  const textFunctions: ((...args: string[]) => string)[] = [
    calculate,
    (a, b) => `${compareDecimals(a, b)}`,
    (a, b) => `${compareDates(a, b)}`,
    (digits, places) => toFixed(digits, Number(places)),
    marked,
    unmarked,
  ];
  const numbers = invoke(
    vm.unwrapResult(vm.evalCode(NUMBERS, "prelude")),
    vm.newString(MARK),
    ...textFunctions.map((fn) =>
      vm.newFunction("", (...args) => vm.newString(fn(...args.map((arg) => vm.getString(arg))))),
    ),
  );
  let pieces: Iterator<string>;
  const next = vm.newFunction("", () => vm.newString(pieces.next().value));
  const longArray = invoke(
    vm.unwrapResult(vm.evalCode(LONG_ARRAY, "prelude")),
    numbers,
    vm.newFunction("", (id, number) => vm.newString(loadBatch(vm.getNumber(id), vm.getNumber(number)))),
    vm.newFunction("", (id) => releaseBatches(vm.getNumber(id))),
  );
  const api = invoke(
    vm.unwrapResult(vm.evalCode(PRELUDE, "prelude")),
    numbers,
    invoke(vm.unwrapResult(vm.evalCode(ASSEMBLER, "prelude")), numbers, longArray, next),
    ...gatewayFunctions.map((fn) => vm.newFunction("", fn)),
  );
  // The engine's own would give every script the same numbers, since its state is in the snapshot.
  vm.setProp(
    vm.getProp(vm.global, "Math"),
    "random",
    vm.newFunction("random", () => vm.newNumber(Math.random())),
  );
  const answer = vm.getProp(api, "answer");
  const restore = snapshotOf(wasmMemory.buffer);

  let isLazy = true;
  const start = (code: string): void => {
    isLazy = !canHideChanges(code);
    // On the script's own first line, so that line numbers are the author's.
    const body = vm.evalCode(withCheckedOperators(`(async function () {${code}\n})`), FILE, { type: "global" });
    if (body.error) throw vm.dump(body.error);
    invoke(vm.getProp(api, "start"), body.value);
  };
  parentPort?.on("message", (message: string | Reply) => {
    if (typeof message === "string") return step(() => start(message));
    const { id, ok, text } = message;
    usage.open--;
    usage.resultBytes += text.length;
    pieces = piecesForSandbox(Json.checked(typeof text === "string" ? Buffer.from(text) : bufferOf(text)), isLazy);
    step(() => invoke(answer, vm.newNumber(id), ok ? vm.true : vm.false));
  });
}

function isOutOfTime(): boolean {
  if (usage.countedAt > 0) countTime();
  return usage.spentMs > computeMsFor(usage.resultBytes);
}

function countTime(): void {
  const time = now();
  usage.spentMs += Math.min(time - usage.countedAt, MAX_GAP_MS);
  usage.countedAt = time;
}

function isMemoryFull(): boolean {
  return wasmMemory.buffer.byteLength > LIMITS.memoryBytes * 0.8;
}

function request(type: "call" | "discover", id: number, input: string): void {
  if (++usage.requests > LIMITS.calls) fail(`it made more than ${LIMITS.calls} calls`);
  usage.open++;
  if (!usage.ended) post({ type, id, input });
}

function log(text: string): void {
  const room = LIMITS.logChars - usage.logChars;
  usage.logChars += text.length + 1;
  if (room >= 0) {
    post({ type: "log", text: text.length < room ? text : `${text.slice(0, room)}… (the log is cut here)` });
  }
}

/** Says whether the thread goes on to another script. */
function finish(json: string | undefined): boolean {
  const outcome: { text?: string; unseen: string[] } | undefined = json && JSON.parse(json);
  const { text = 'The script returned nothing. End it with "return …".', unseen = [] } = outcome ?? {};
  if (!outcome) fail("it waits for something that can never happen");
  else if (text.length > LIMITS.returnedChars) fail(`it returned more than ${LIMITS.returnedChars} characters`);
  if (usage.ended) return false;
  // A large value is written here, so that the main thread only passes it on.
  const content = bytesOf([JSON.stringify([{ type: "text", text }])]);
  const isReusable = usage.resultBytes <= REUSE_BYTES && wasmMemory.buffer.byteLength === INITIAL_PAGES * PAGE_BYTES;
  end({ type: "returned", outcome: { content, unseen }, isReusable });
  return isReusable;
}

function fail(cause: string): void {
  end({ type: "failed", cause });
}

function end(message: FromScript): void {
  if (!usage.ended) post(message);
  usage.ended = true;
}

/** What was thrown, and the script's line that it came from. */
function explain(thrown: unknown): string {
  const { name, message, stack } = isRecord(thrown) ? thrown : ({} as Record<string, unknown>);
  const line = new RegExp(`\\b${FILE}:(\\d+)`).exec(`${stack}`)?.[1];
  let cause = typeof message === "string" ? `${name ?? "Error"}: ${message}` : `it threw ${JSON.stringify(thrown)}`;
  if (isOutOfTime()) cause = `it computed for more than ${seconds(computeMsFor(usage.resultBytes))}`;
  // With no memory left to make an error in, QuickJS throws null.
  else if (cause === "InternalError: out of memory" || (thrown === null && isMemoryFull())) {
    cause = `it ran out of memory (${LIMITS.memoryBytes / 1024 / 1024} MB)`;
  }
  return `${line ? `line ${line}: ` : ""}${clipped(cause, CAUSE_CHARS)}`;
}
