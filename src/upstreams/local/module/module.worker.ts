// The thread in which a user's module runs.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../../wire/errors.ts";
import { Json } from "../../../wire/json.ts";
import { LocalServer } from "../server.ts";
import { loadTools } from "./load.ts";
import type { FromModule, ModuleData, ToModule } from "./messages.ts";
import { shieldStdio } from "./shield.ts";

const MAX_UNREAD_PRINTS = 64;

const { file, unread } = workerData as ModuleData;
const port = parentPort as MessagePort;
const post = (message: FromModule): undefined => void port.postMessage(message);

shieldStdio(print);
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
    return new LocalServer(tools, (message) => post({ rpc: message.text }));
  } catch (error) {
    return post({ failed: `${file}: ${messageOf(error)}` });
  }
}

/** Waits for the gateway when far ahead of it, or a loop that prints would fill the memory. */
function print(chunk: string | Uint8Array): void {
  const backlog = Atomics.add(unread, 0, 1) + 1;
  // A copy, since posting a view would clone the whole pool behind it.
  post({ printed: typeof chunk === "string" ? new TextEncoder().encode(chunk) : new Uint8Array(chunk) });
  if (backlog > MAX_UNREAD_PRINTS) Atomics.wait(unread, 0, backlog);
}
