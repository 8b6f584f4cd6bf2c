import { openSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { ReadStream } from "node:tty";
import { printable } from "../../text/terminal.ts";

/**
 * The exit status for Ctrl+C. The process exits directly, since a signal could arrive after the key had been taken for
 * an empty answer.
 */
const INTERRUPTED = 130;
const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** All of stdin as text. At a terminal that is what is pasted, up to Ctrl+D, and questions can still follow. */
export async function readInput(): Promise<string> {
  if (!process.stdin.isTTY) return decoded(await buffer(process.stdin));
  const lines: Interface = createInterface({ input: process.stdin, output: process.stderr, prompt: "" });
  lines.once("SIGINT", () => {
    lines.close();
    process.exit(INTERRUPTED);
  });
  // A paste often ends with no line break, and Ctrl+D ends the input only on an empty line.
  const finish = (key: string): void => {
    if (key !== "\x04" || lines.line === "") return;
    lines.write("\n");
    lines.close();
  };
  process.stdin.on("keypress", finish);
  const read: string[] = [];
  for await (const line of lines) read.push(line);
  process.stdin.off("keypress", finish);
  return read.join("\n");
}

/** Asks for a value without showing it, also when stdin is a pipe. Undefined with no terminal, or after Ctrl+D. */
export async function askHidden(question: string): Promise<string | undefined> {
  const terminal = process.stdin.isTTY ? process.stdin : openTerminal();
  if (!terminal) return undefined;
  terminal.setRawMode(true).setEncoding("utf8");
  // The terminal then marks a paste, whose line breaks belong to the value.
  process.stderr.write(`\x1b[?2004h${printable(question)} `);
  let value = "";
  let isPasting = false;
  const lastKey = await new Promise<string>((resolve) => {
    const end = (key = "\x04"): void => {
      terminal.off("data", take).off("end", end);
      resolve(key);
    };
    const take = (chunk: string): void => {
      // biome-ignore lint/suspicious/noControlCharactersInRegex: an arrow key is one key, and no part of the value
      const keys = chunk.replace(/\r\n?/g, "\n").match(/\x1b\[[\d;]*[~A-Z]|./gsu) ?? [];
      for (const [at, key] of keys.entries()) {
        if (key === PASTE_START || key === PASTE_END) isPasting = key === PASTE_START;
        // The rest of a paste that is not marked must not reach the shell.
        else if (key === "\n" && (isPasting || at < keys.length - 1)) value += key;
        else if (["\n", "\x03", "\x04"].includes(key)) {
          end(key);
          return;
        } else if (key === "\x7f" || key === "\b") value = value.replace(/.$/su, "");
        else if (key === "\x15") value = "";
        else if (key >= " " || key === "\t") value += key;
      }
    };
    terminal.on("data", take).on("end", end).resume();
  });
  process.stderr.write("\x1b[?2004l\n");
  terminal.setRawMode(false).pause();
  if (terminal !== process.stdin) terminal.destroy();
  if (lastKey === "\x03") process.exit(INTERRUPTED);
  return lastKey === "\n" ? value.trim() : undefined;
}

function openTerminal(): ReadStream | undefined {
  try {
    if (!process.stderr.isTTY) return undefined;
    // Windows changes the mode of a console only for those who may write to it.
    return new ReadStream(process.platform === "win32" ? openSync("\\\\.\\CONIN$", "r+") : openSync("/dev/tty", "r"));
  } catch {
    // The process has no terminal of its own.
    return undefined;
  }
}

/** Windows PowerShell saves and pipes UTF-16. */
function decoded(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error("stdin is not UTF-8 text", { cause: error });
  }
}
