import { isAlive } from "../disk/process.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { dial, listenAs, listenersOf } from "../ipc/addresses.ts";

/** Lets `ps`, `trace` and `restart` find this window. What answers them is loaded when the first of them comes. */
export async function announce(gateway: Gateway): Promise<void> {
  const { origin } = gateway;
  await listenAs("window", origin, async (socket) =>
    (await import("./control.ts")).serveControl(socket.unref(), gateway),
  );
  // Dialling a window that was killed removes its files.
  for (const listener of listenersOf("window", origin)) if (!isAlive(listener.pid)) (await dial(listener))?.destroy();
}
