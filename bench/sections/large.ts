import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Connection, connected, type ToolCall } from "../harness/connection.ts";
import { FACADE, scratchHome } from "../harness/home.ts";
import { footprint, HAS_PROC, mainThreadMs, peakMb } from "../harness/processes.ts";
import { rounded, table } from "../harness/table.ts";

interface Case {
  label: string;
  /** The entry in the config. */
  server: string;
  file: string;
  call(tool: string, args: { file: string }): ToolCall;
  /** What a right answer holds. */
  expected: RegExp;
}

const SERVER = "bench/programs/large-server.cjs";
const ROWS = 1_600_000;
const PING_EVERY_MS = 5;
const STORED = /is stored as res_.*\d+ × /s;
const TRANSPORTS = { stdio: "stdio", json: "HTTP", gzip: "HTTP, gzip", sse: "SSE", "sse-gzip": "SSE, gzip" };

/** What one large result costs the others. `BENCH_CASES` is a regular expression that picks rows by their label. */
export async function large(): Promise<string> {
  if (!HAS_PROC) return "## One large result\n\nThis section needs Linux.";
  const home = scratchHome();
  const { command, args } = home.node(SERVER);
  const http = spawn(command, [...args, "http"], { env: {} });
  const url = `${(await once(http.stdout, "data"))[0]}`.trim();
  const entries = Object.keys(TRANSPORTS).map((name) => [
    name,
    { upstream: name === "stdio" ? { command, args } : { url: `${url}?${name}` }, maxResultChars: 40_000 },
  ]);
  home.write("facade.servers.json", JSON.stringify(Object.fromEntries(entries)));
  const wanted = new RegExp(process.env.BENCH_CASES ?? "");
  const rows: string[][] = [];
  try {
    for (const each of cases(home.write).filter(({ label }) => wanted.test(label))) {
      rows.push(await connected(home.node(FACADE), (connection) => measure(connection, each)));
    }
  } finally {
    http.stdin.end();
  }
  const header = [
    "",
    "MB",
    "Longest ping, ms",
    "Most CPU in a ping, ms",
    "Peak growth, MB",
    "Times its size",
    "Took, s",
  ];
  return [
    "## One large result",
    table(header, rows),
    `One run each, in a new gateway with \`maxResultChars\`, pinged every ${PING_EVERY_MS} ms. The CPU time is the main thread's, which a busy machine changes less than the wait. Peak growth is over the RSS before the call. The rows are structured content, or else indented JSON in a text, as database servers send them. Any script costs about 70 MB, most of it while V8 compiles the engine.`,
  ].join("\n\n");
}

function cases(write: (name: string, content: string) => string): Case[] {
  const structured = (count: number): string => {
    const rows = Array.from({ length: count }, (_, id) => `{"id":${id},"t":"row ${id}","u":{"n":"x","k":[1,2]}}`);
    return write(`structured-${count}.json`, `{"content":[],"structuredContent":{"rows":[${rows}]}}`);
  };
  const asText = (count: number): string => {
    const rows = Array.from({ length: count }, (_, id) => ({ id: `${id}`, t: `row ${id}`, total: `${id % 9973}.50` }));
    const content = [{ type: "text", text: JSON.stringify({ rows }, null, 2) }];
    return write(`text-${count}.json`, JSON.stringify({ content }));
  };
  const sized = (share: number): { file: string; kind: string }[] => [
    { file: structured(ROWS * share), kind: "" },
    { file: asText((ROWS * share) / 1.6), kind: ", in text" },
  ];
  const [big, smaller] = [sized(1), [...sized(0.1875), ...sized(0.6)]];
  const selecting = (select: string): Omit<Case, "file"> => ({
    label: `\`${select}\``,
    server: "stdio",
    call: (tool, args) => ({ name: "call", arguments: { tool, args, select } }),
    expected: STORED,
  });
  const storing = Object.entries(TRANSPORTS).map(
    ([server, name]): Omit<Case, "file"> => ({
      label: `Stored, over ${name}`,
      server,
      call: (name, args) => ({ name, arguments: args }),
      expected: STORED,
    }),
  );
  const script: Omit<Case, "file"> = {
    label: "A script that filters",
    server: "stdio",
    call: (tool, args) => {
      const code = `const { rows } = await call("${tool}", ${JSON.stringify(args)});
        return rows.filter((row) => row.t.endsWith(" 77")).map((row) => row.t);`;
      return { name: "call", arguments: { tool: "facade__run", args: { code } } };
    },
    expected: /^\["row 77"\]$/,
  };
  const on = (files: typeof big, kinds: Omit<Case, "file">[]): Case[] =>
    kinds.flatMap((each) => files.map(({ file, kind }) => ({ ...each, file, label: each.label + kind })));
  const selects = ["rows[*]", "sort_by(rows, &t)", "rows[].{id: id, t: t}"].map(selecting);
  return [
    ...on(big.slice(0, 1), storing),
    ...on(big.slice(1), storing.slice(0, 1)),
    ...on(big, selects),
    ...on(smaller, [script]),
  ];
}

async function measure(connection: Connection, { label, server, file, call, expected }: Case): Promise<string[]> {
  const { pids } = connection;
  await connection.call({ name: `${server}__echo`, arguments: { text: "ready" } });
  const [idleMb, startedAt] = [footprint(pids).ownMb, performance.now()];
  let [isDone, longestMs, mostCpuMs] = [false, 0, 0];
  const ping = async (): Promise<void> => {
    for (; !isDone; await sleep(PING_EVERY_MS)) {
      const [sentAt, cpuBefore] = [performance.now(), mainThreadMs(pids)];
      await connection.request("ping", {});
      longestMs = Math.max(longestMs, performance.now() - sentAt);
      mostCpuMs = Math.max(mostCpuMs, mainThreadMs(pids) - cpuBefore);
    }
  };
  const answering = connection.call(call(`${server}__read`, { file })).finally(() => (isDone = true));
  const [answer] = await Promise.all([answering, ping()]);
  if (!expected.test(answer)) throw new Error(`${label} gave: ${answer.slice(0, 500)}`);
  const [megabytes, growth] = [statSync(file).size / 1e6, peakMb(pids) - idleMb];
  const seconds = (performance.now() - startedAt) / 1000;
  return [label, ...[megabytes, longestMs, mostCpuMs, growth, growth / megabytes, seconds].map(rounded)];
}
