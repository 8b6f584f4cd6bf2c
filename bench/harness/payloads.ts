import { randomBytes } from "node:crypto";
import type { ToolResult } from "./connection.ts";
import type { Home } from "./home.ts";

/** A result that the echo server's `read` returns from `file`. */
export interface Payload {
  label: string;
  file: string;
  result: ToolResult;
}

const KINDS = {
  text: (bytes: number) => ({ content: [{ type: "text", text: realisticText(bytes) }] }),
  base64: (bytes: number) => ({ content: [{ type: "image", mimeType: "image/png", data: base64(bytes) }] }),
  JSON: (bytes: number) => ({ content: [{ type: "text", text: "Orders" }], structuredContent: orders(bytes) }),
};
export type Kind = keyof typeof KINDS;
export const PAYLOAD_KINDS = Object.keys(KINDS) as Kind[];

export function payload(home: Home, kind: Kind, bytes: number): Payload {
  const result = KINDS[kind](bytes) as ToolResult;
  const size = bytes < 1e6 ? `${bytes / 1e3} KB` : `${bytes / 1e6} MB`;
  return { label: `${size} of ${kind}`, file: home.write(`${kind}-${bytes}.json`, JSON.stringify(result)), result };
}

/** Source code, logs and prose, dense in what JSON escapes and in characters of several bytes. */
function realisticText(wireBytes: number): string {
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
function base64(wireBytes: number): string {
  return randomBytes(Math.round(wireBytes * 0.75)).toString("base64");
}

/** Many small objects, as an API lists them. */
function orders(wireBytes: number): object {
  const items: object[] = [];
  for (let bytes = 0, id = 0; bytes < wireBytes; id++) {
    const customer = { name: `Customer ${id % 5000}`, email: `customer${id % 5000}@example.com` };
    const lines = [{ sku: `SKU-${id % 977}`, quantity: 1 + (id % 4), price: (id % 9000) / 100 }];
    const order = { id, state: id % 3 ? "shipped" : "open", paid: id % 7 > 0, customer, lines, tags: ["web", "eu"] };
    items.push(order);
    bytes += JSON.stringify(order).length + 1;
  }
  return { orders: items };
}
