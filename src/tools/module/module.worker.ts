// The thread in which a user's module runs.

import { syncBuiltinESMExports } from "node:module";
import { homedir } from "node:os";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { messageOf } from "../../text/message.ts";
import type { Command, FromModule, ModuleData, Outcome, ToModule } from "../../upstreams/module/messages.ts";
import { shieldStdio } from "../../upstreams/module/shield.ts";
import { keepChildren } from "../../upstreams/module/spawning.ts";
import { Json } from "../../wire/json.ts";
import { LocalServer } from "../server.ts";
import { loadTools } from "./load.ts";

const MAX_UNREAD_PRINTS = 64;

const { file, unread, outcomes, finished } = workerData as ModuleData;
const port = parentPort as MessagePort;
const post = (message: FromModule): undefined => void port.postMessage(message);

shieldStdio(print);
keepChildren({ print, adopt: (group) => post({ group }) }, run);
syncBuiltinESMExports();
const starting = start();
port.on("message", async (message: ToModule) => {
  const server = await starting;
  if ("rpc" in message) server?.peer.receive(Json.parse(message.rpc));
  else if (message.ask === "alive") post({ alive: true });
  else {
    await server?.close();
    process.exit();
  }
});

async function start(): Promise<LocalServer | undefined> {
  try {
    const { tools, faults } = await loadTools(file);
    for (const fault of faults) post({ fault: `${file}: left out ${fault}` });
    const origin = { cwd: process.cwd(), env: process.env, userHome: homedir() };
    return new LocalServer(tools, origin, (message) => post({ rpc: message.text }));
  } catch (error) {
    return post({ failed: `${file}: ${messageOf(error)}` });
  }
}

/** Blocks, in a way that stopping the thread interrupts. */
function run(command: Command): Outcome {
  Atomics.store(finished, 0, 0);
  post({ run: command });
  // A wake-up can be the last command's, arriving late.
  while (Atomics.load(finished, 0) === 0) Atomics.wait(finished, 0, 0);
  return receiveMessageOnPort(outcomes)?.message;
}

/** Waits for the gateway when far ahead of it, or a loop that prints would fill the memory. */
function print(chunk: string | Uint8Array): void {
  const backlog = Atomics.add(unread, 0, 1) + 1;
  // A copy, since posting a view would clone the whole pool behind it.
  post({ printed: typeof chunk === "string" ? new TextEncoder().encode(chunk) : new Uint8Array(chunk) });
  if (backlog > MAX_UNREAD_PRINTS) Atomics.wait(unread, 0, backlog);
}
