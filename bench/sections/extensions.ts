import { spawn } from "node:child_process";
import { once } from "node:events";
import { get, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { KEY_ARGUMENT } from "../../src/meta/apps/script.ts";
import { EXTENSIONS, META } from "../../src/wire/protocol.ts";
import { WrongAnswer } from "../harness/answers.ts";
import { type Connection, connected, HELLO, MODERN_META } from "../harness/connection.ts";
import { FACADE, ROOT, scratchHome } from "../harness/home.ts";
import { type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { cell, table } from "../harness/table.ts";

type Host = Pick<Connection, "request">;

/** A request, made from the URI of the last listed view, and some text that its answer holds. */
interface Row {
  name: string;
  request(view: string): [method: string, params: object, expected: string];
  /** How many servers the gateway has. With two, views have keys. */
  servers?: number;
  isSse?: boolean;
}

const ROUNDS = 5;
const REQUESTS = 50;
const SERVER = join(ROOT, "bench/programs/extensions-server.cjs");
const SKILL = { uri: "skill://s7/SKILL.md" };
const _meta = { ...MODERN_META, [META.capabilities]: { extensions: { [EXTENSIONS.apps]: {} } } };
const readPage: Row["request"] = (uri) => ["resources/read", { uri }, "A line of the page"];
const callEcho: Row["request"] = (view) => [
  "tools/call",
  { name: "echo", arguments: { text: "hello", [KEY_ARGUMENT]: /[0-9a-f]{32}/.exec(view)?.[0] } },
  "hello",
];

const ROWS: Row[] = [
  { name: "A view's page, 400 KB", request: readPage },
  { name: "The same, where two servers have views", request: readPage, servers: 2 },
  { name: "A view's call", request: callEcho },
  { name: "The same, where two servers have views", request: callEcho, servers: 2 },
  { name: "The list of 50 skills", request: () => ["skills/list", {}, SKILL.uri] },
  { name: "A skill's entry", request: () => ["skills/get", SKILL, "sha256:"] },
  { name: "A skill's file", request: () => ["resources/read", SKILL, "A step"] },
  { name: "A call to an SSE server", request: callEcho, isSse: true },
];

/** Apps, Skills and the older HTTP transport, each beside a direct connection. */
export async function extensions(): Promise<string> {
  const sse = spawn(process.execPath, [join(ROOT, "bench/programs/http-echo-server.cjs")]);
  try {
    const url = new URL("/sse", `${(await once(sse.stdout, "data"))[0]}`).href;
    const samples = ROWS.flatMap((row) => samplesOf(row, url));
    // A round that doesn't count stores the catalogs.
    await interleave(samples, 1, (sample) => sample());
    const results = await interleave(samples, ROUNDS, (sample) => sample());
    const cells = (at: number, key: string): string[] => {
      const [direct, through] = [results[2 * at]?.[key], results[2 * at + 1]?.[key]];
      return [cell(direct), cell(through, direct)];
    };
    return [
      table(
        ["Extensions and SSE, ms", "First, direct", "Through the gateway", "Next, direct", "Through the gateway"],
        ROWS.map(({ name }, at) => [name, ...cells(at, "first"), ...cells(at, "next")]),
      ),
      `These are medians of ${ROUNDS} starts, and of the ${REQUESTS} requests after the first. The first answer is timed from the spawn, and a direct connection to the SSE server has nothing to spawn.`,
    ].join("\n\n");
  } finally {
    sse.kill();
  }
}

/** The direct one, and then the gateway's. */
function samplesOf(row: Row, url: string): (() => Promise<Figures>)[] {
  const home = scratchHome();
  const server = home.node(SERVER, "modern");
  const upstream = row.isSse ? { url, transport: "sse" } : { command: server.command, args: server.args };
  const entries = ["a", "b"].slice(0, row.servers ?? 1).map((name) => [name, { upstream, used: ["*"] }]);
  home.write("facade.servers.json", JSON.stringify(Object.fromEntries(entries)));
  const spawned = (program: typeof server) => (): Promise<Figures> => {
    const began = performance.now();
    return connected({ ...program, era: "modern" }, (host) => timed(row, host, began));
  };
  return [row.isSse ? () => overSse(row, url) : spawned(server), spawned(home.node(FACADE))];
}

async function timed(row: Row, host: Host, began: number): Promise<Figures> {
  const listed = JSON.stringify(await host.request("tools/list", { _meta }));
  const [method, params, expected] = row.request(listed.match(/ui:\/\/[^"]+/g)?.at(-1) ?? "");
  const ask = (): Promise<unknown> => host.request(method, { ...params, _meta });
  const answer = JSON.stringify(await ask());
  const first = performance.now() - began;
  if (!answer.includes(expected)) throw new WrongAnswer(`${row.name}: ${answer.slice(0, 500)}`);
  const times: number[] = [];
  while (times.length < REQUESTS) times.push(await msOf(ask));
  return { first, next: median(times) };
}

/** The least that a client of the SSE transport must do, with one request at a time. */
async function overSse(row: Row, url: string): Promise<Figures> {
  const began = performance.now();
  const [stream] = await once(get(url), "response");
  const lines = createInterface({ input: stream })
    .on("error", () => {})
    [Symbol.asyncIterator]();
  const data = async (): Promise<string> => {
    const line: string = (await lines.next()).value;
    return line.startsWith("data: ") ? line.slice("data: ".length) : data();
  };
  const endpoint = new URL(await data(), url);
  const host: Host = {
    async request(method, params) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
      request(endpoint, { method: "POST" }, (response) => response.resume()).end(body);
      return JSON.parse(await data()).result;
    },
  };
  await host.request("initialize", HELLO);
  return timed(row, host, began).finally(() => stream.destroy());
}
