import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Origin } from "../config/origin.ts";
import { whenFree } from "../disk/busy.ts";
import { replaceFile } from "../disk/replace.ts";

// Each window and broker listens on a socket of its own, and has a file in the home's `run/` that holds its address.
// No name is ever used twice, so removing what a killed process left behind cannot harm its successor.

export interface Listener {
  file: string;
  pid: number;
}

/** Longer paths are cut without a word, at 104 bytes on macOS. */
const MAX_FOLDER_BYTES = 60;
const RECHECK_MS = 5000;
/** A listener that dies while we connect resets the connection, where one that is already dead refuses it. */
const GONE: string[] = ["ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE"];
const WINDOWS: boolean = process.platform === "win32";

/** The home's `run/`, which only its owner can enter. */
export function runFolder({ home }: Origin): string {
  const folder = join(home, "run");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(folder);
  if (WINDOWS) return folder;
  if (uid !== process.getuid?.()) throw new Error(`${folder} belongs to another user`);
  if (mode & 0o077) chmodSync(folder, 0o700);
  return folder;
}

/** Listens, and publishes the address under `kind`. Neither keeps the process alive, and both go when it exits. */
export async function listenAs(kind: string, origin: Origin, connected: (socket: Socket) => void): Promise<Listener> {
  let own: { file: string; address: string; server: Server } | undefined;
  const unpublish = (): void => {
    if (own) withdraw(own.file, own.address);
    own?.server.close();
  };
  const publish = async (): Promise<Listener> => {
    unpublish();
    const name = `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
    const file = join(runFolder(origin), `${kind}.${name}.address`);
    const address = WINDOWS ? `\\\\.\\pipe\\mcp-facade-${name}` : join(socketFolder(origin), `${name}.sock`);
    const server = createServer((socket) => connected(socket.on("error", () => {}))).unref();
    own = { file, address, server };
    await new Promise<void>((resolve, reject) => server.on("error", reject).listen(address, resolve));
    replaceFile(file, address, { mode: 0o600, durable: false });
    return { file, pid: process.pid };
  };
  process.on("exit", unpublish);
  // The disk may have been full, and systems delete old files from their temporary folders. A home that has been
  // deleted is not made again.
  setInterval(() => {
    const isPublished = own && existsSync(own.file) && (WINDOWS || existsSync(own.address));
    if (!isPublished && existsSync(origin.home)) publish().catch(() => {});
  }, RECHECK_MS).unref();
  return publish();
}

/** Those whose kind starts with `kind`. Some may have been killed. */
export function listenersOf(kind: string, origin: Origin): Listener[] {
  const folder = runFolder(origin);
  return readdirSync(folder).flatMap((name) => {
    const pid = name.startsWith(kind) && /\.(\d+)-\w*\.address$/.exec(name)?.[1];
    return pid ? { file: join(folder, name), pid: Number(pid) } : [];
  });
}

/** Undefined if its process is gone, and then its files are removed. One that is merely paused still connects. */
export async function dial({ file }: Listener): Promise<Socket | undefined> {
  let address: string | undefined;
  try {
    address = whenFree(() => readFileSync(file, "utf8"));
    const socket = connect(address);
    return await new Promise((resolve, reject) => socket.on("error", reject).on("connect", () => resolve(socket)));
  } catch (error) {
    if (!GONE.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    withdraw(file, address);
    return undefined;
  }
}

function withdraw(file: string, address: string | undefined): void {
  try {
    rmSync(file, { force: true });
    if (address?.endsWith(".sock")) rmSync(address, { force: true });
  } catch {
    // Whoever dials it next tries again.
  }
}

/** It is not in the home, whose path may be too long, or on a disk that cannot hold sockets. */
function socketFolder({ env }: Origin): string {
  const isUsable = (path = ""): boolean =>
    path.startsWith("/") &&
    Buffer.byteLength(path) <= MAX_FOLDER_BYTES &&
    Boolean(statSync(path, { throwIfNoEntry: false }));
  const folder = join([env.XDG_RUNTIME_DIR, env.TMPDIR].find(isUsable) ?? "/tmp", `mcp-facade-${process.getuid?.()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  // Anyone can take a name in /tmp first.
  return stats.isDirectory() && stats.uid === process.getuid?.() && !(stats.mode & 0o077)
    ? folder
    : mkdtempSync(folder);
}
