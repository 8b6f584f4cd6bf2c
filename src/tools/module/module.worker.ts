// The process in which a user's module runs. Its argument is the module's file.

import { writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { homedir } from "node:os";
import { Writable } from "node:stream";
import { messageOf } from "../../text/message.ts";
import { INPUT_FD, OUTPUT_FD, REPORT_FD, type Report } from "../../upstreams/module/pipes.ts";
import type { Json } from "../../wire/json.ts";
import { LineWriter, readLines } from "../../wire/lines.ts";
import { LocalServer } from "../server.ts";
import { loadTools } from "./load.ts";

// The argument is removed, so that a module which parses the command line finds it empty.
const [file = ""] = process.argv.splice(2);
const origin = { cwd: process.cwd(), env: process.env, userHome: homedir() };
// A broken pipe means that the gateway is gone, and the input then closes too.
const input = new Socket({ fd: INPUT_FD, readable: true, writable: false }).on("error", () => {});
const writer = new LineWriter(openOutput().on("error", () => {}));

// Queued output would be lost at an exit, and would fill the memory in a loop that prints.
for (const stream of [process.stdout, process.stderr]) {
  (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
}
// Stdout and stderr end up in one log, and only a single pipe keeps their order.
process.stdout.write = process.stderr.write.bind(process.stderr);
// Bun's console writes to the descriptors directly.
if (process.versions.bun) Object.assign(console, { log: console.error, info: console.error, debug: console.error });
process.on("uncaughtException", (error) => {
  // The module has a handler of its own.
  if (process.listenerCount("uncaughtException") > 1) return;
  console.error(error);
  exitWith(`crashed: ${messageOf(error)}`);
});

const starting = start().catch((error) => exitWith(`could not load ${file}: ${messageOf(error)}`));
readLines(input, {
  message: receive,
  unreadable: async (cause, edges) => (await starting).peer.unreadable(cause, edges),
});
input.on("close", async () => {
  await (await starting).close();
  process.exit();
});

function openOutput(): Writable {
  if (process.platform !== "win32") return new Socket({ fd: OUTPUT_FD, readable: false, writable: true });
  // There a socket writes once in each turn of the event loop, which would hold up the progress of a handler that blocks.
  return new Writable({
    write(chunk, _encoding, done) {
      try {
        writeFileSync(OUTPUT_FD, chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
}

async function start(): Promise<LocalServer> {
  const { tools, faults } = await loadTools(file);
  for (const fault of faults) report({ warning: `${file}: left out ${fault}` });
  return new LocalServer(tools, origin, send);
}

function send(message: Json): undefined {
  writer.write(message);
  // A handler may report progress and then block, as `execSync` does.
  writer.flush();
}

async function receive(message: Json): Promise<void> {
  (await starting).peer.receive(message);
  if (message.get("method")?.string === "notifications/cancelled") report({ cancelled: true });
}

function exitWith(failure: string): never {
  report({ failure });
  process.exit(1);
}

function report(news: Report): void {
  writeSync(REPORT_FD, `${JSON.stringify(news)}\n`);
}
