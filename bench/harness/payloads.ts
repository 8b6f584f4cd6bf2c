import { randomBytes } from "node:crypto";

/** Source code, logs and prose, dense in what JSON escapes and in characters of several bytes. */
export function realisticText(wireBytes: number): string {
  const lines: string[] = [];
  for (let bytes = 0, n = 0; bytes < wireBytes; n++) {
    const line = [
      `\tif (order.state === "open" && order.id > ${n}) return { path: "C:\\\\data\\\\${n}.json" };\n`,
      `2026-03-14T09:26:53Z INFO request ${n} {"user":"zoë","tags":["a","b"],"took":${n % 997}}\n`,
      `The report for week ${n % 52} is ready, and covers each of the changes that were agreed on last time.\n`,
      `“Größe” was changed — 変更を保存しました 🎉 (№ ${n})\n`,
    ].join("");
    lines.push(line);
    bytes += Buffer.byteLength(JSON.stringify(line)) - 2;
  }
  return lines.join("");
}

/** What an image or another binary file looks like in a result. */
export function base64(wireBytes: number): string {
  return randomBytes(Math.round(wireBytes * 0.75)).toString("base64");
}
