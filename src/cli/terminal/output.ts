import { sep } from "node:path";
import picocolors from "picocolors";
import type { Origin } from "../../config/origin.ts";
import { warn } from "../../serve/warn.ts";
import { clipped } from "../../text/line.ts";
import { printable } from "../../text/terminal.ts";
import type { Cancellation } from "../../wire/cancellation.ts";
import { Json } from "../../wire/json.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
/** Plain text, or text in a style. Colour is added after cleaning, so no text can bring its own. */
export type Piece = string | { text: string; style: Style };

const PROGRESS_CHARS = 48;
let isGuarded = false;

/** Prints one line to stdout, without the escape codes that its pieces may hold. */
export function print(...pieces: Piece[]): void {
  write(`${painted(pieces, process.stdout)}\n`);
}

/** The same on stderr, for what must stay out of a pipe. */
export function note(...pieces: Piece[]): void {
  console.error("%s", painted(pieces, process.stderr));
}

/** A remark for a person who reads the output. Nothing, where that is piped. */
export function aside(text: string): void {
  if (process.stdout.isTTY) print(styled("dim", `\n${text}`));
}

/** Shows one line at a terminal until the next call. An empty one clears it. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  // The cursor goes back, and the line is short, so that a warning covers it.
  const line = printable(text).slice(0, (process.stderr.columns || Number.POSITIVE_INFINITY) - 1);
  process.stderr.write(`\r\x1b[K${clipped(line, PROGRESS_CHARS)}\r`);
}

export function styled(style: Style, text: string): Piece {
  return { text, style };
}

/** Prints plain data, or a `Json` with its digits intact. */
export function printJson(value: unknown): void {
  const text = value instanceof Json ? value.text : JSON.stringify(value, null, 2);
  // JSON may hold these as they are, and some terminals obey them. A bare return can only be white space.
  const escaped = text.replace(/[\x7f-\x9f]/g, (code) => `\\u00${code.charCodeAt(0).toString(16)}`);
  write(`${escaped.replaceAll("\r", "")}\n`);
}

/** Prints aligned columns. `right` has the indexes of those that hold numbers. */
export function printTable(header: string[], rows: Piece[][], right: number[] = []): void {
  const all = header.length > 0 ? [header.map((title) => styled("dim", title)), ...rows] : rows;
  const cells = all.map((row) => row.map((cell) => printable(asStyled(cell).text).replace(/\s/g, " ")));
  const widths: number[] = [];
  for (const row of cells) for (const [at, text] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, text.length);
  for (const [index, row] of cells.entries()) {
    const last = row.findLastIndex(Boolean);
    const pieces = row.slice(0, last + 1).map((text, at): Piece => {
      const width = widths[at] ?? 0;
      const padded = right.includes(at) ? text.padStart(width) : text.padEnd(at < last ? width : 0);
      const { style } = asStyled(all[index]?.[at]);
      const cell = at > 0 ? `  ${padded}` : padded;
      return style ? styled(style, cell) : cell;
    });
    print(...pieces);
  }
}

/** Writes to stdout as it is. A reader that leaves early, such as `head`, is no failure. */
export function write(text: string): void {
  if (!isGuarded) {
    process.stdout.on("error", () => {}).once("error", outputFailed);
    isGuarded = true;
  }
  process.stdout.write(text);
}

/** Whether there is a person to ask. */
export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks for a line on stderr. Undefined with no terminal, at the end of input, or once cancelled. */
export async function askLine(question: string, cancellation?: Cancellation): Promise<string | undefined> {
  if (!canAsk() || process.stdin.readableEnded || cancellation?.reason) return undefined;
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  let answer: string | undefined;
  const closed = new Promise((resolve) => lines.once("close", resolve));
  lines.once("SIGINT", () => {
    // While it edits a line, the terminal sends no signal itself.
    lines.close();
    // A real signal would reach the listeners only after the closed prompt had been taken for a no.
    if (!process.emit("SIGINT", "SIGINT")) process.kill(process.pid, "SIGINT");
  });
  lines.question(`${printable(question)} `, (line) => {
    answer = line;
    lines.close();
  });
  const unlisten = cancellation?.listen(() => lines.close());
  await closed;
  unlisten?.();
  if (answer === undefined) note();
  return answer;
}

/** Anything but "y" or "yes" counts as no, and so does having no terminal. */
export async function askYesNo(question: string, cancellation?: Cancellation): Promise<boolean> {
  return /^y(es)?$/i.test((await askLine(`${question} [y/N]`, cancellation))?.trim() ?? "");
}

function painted(pieces: Piece[], stream: NodeJS.WriteStream): string {
  // Left to itself, picocolors also colours pipes in CI and on Windows.
  const colors = picocolors.createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb");
  return pieces
    .map(asStyled)
    .map(({ text, style }) => (style ? colors[style](printable(text)) : printable(text)))
    .join("");
}

function asStyled(piece: Piece = ""): { text: string; style?: Style } {
  return typeof piece === "string" ? { text: piece } : piece;
}

function outputFailed(error: NodeJS.ErrnoException): void {
  if (error.code === "EPIPE") return;
  warn(`the output could not be written: ${error.message}`);
  process.once("exit", () => {
    process.exitCode = 1;
  });
}

/** Writes the user's home at the start of a text as `~`. */
export function withTilde(text: string, { userHome }: Origin): string {
  return text.startsWith(userHome + sep) ? `~${text.slice(userHome.length)}` : text;
}
