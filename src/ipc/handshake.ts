import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { Origin } from "../config/origin.ts";
import { createOnce } from "../disk/create-once.ts";
import { runFolder } from "./addresses.ts";

// A named pipe on Windows is open to every user, and anyone can take over a dead socket's name. So each end proves
// that it can read the home's secret before anything else is sent. The secret itself never travels.

const BYTES = 32;

/** Resolves once the other end has proved itself. Otherwise it closes the socket, and rejects. */
export async function shakeHands(socket: Socket, origin: Origin, role: "client" | "server"): Promise<void> {
  try {
    const secret = createOnce(join(runFolder(origin), "secret"), () => randomBytes(BYTES).toString("hex"));
    const ours = randomBytes(BYTES);
    socket.write(ours);
    const theirs = await read(socket);
    const nonces = role === "client" ? [ours, theirs] : [theirs, ours];
    const proofOf = (who: string): Buffer =>
      createHmac("sha256", secret).update(who).update(Buffer.concat(nonces)).digest();
    socket.write(proofOf(role));
    if (!timingSafeEqual(await read(socket), proofOf(role === "client" ? "server" : "client"))) {
      throw new Error("it does not know this home's secret");
    }
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function read(socket: Socket): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(BYTES);
    if (bytes?.length === BYTES) return bytes;
    if (bytes || socket.destroyed) throw new Error("it closed the connection");
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        socket.off("readable", wake).off("close", wake);
        resolve();
      };
      socket.on("readable", wake).on("close", wake);
    });
  }
}
