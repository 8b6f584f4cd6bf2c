import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { WrongAnswer } from "../harness/answers.ts";
import { BUN_VERSION, onBun, sourceOnBun } from "../harness/bun.ts";
import { type Contender, direct, facade, plainCall } from "../harness/contenders.ts";
import { ECHO_SERVER, type Entry, type Home, ROOT, stdioEntry, warmHome } from "../harness/home.ts";
import { payload } from "../harness/payloads.ts";
import { FIRST_RESULT, reading, smallCalls, starting, WARM_ROUNDS } from "../harness/probes.ts";
import { measureFresh, measureRunning, stacked } from "../harness/rounds.ts";
import { cell, table } from "../harness/table.ts";
import { ratio, targets } from "../report/report.ts";

const ROUNDS = 7;
const NOTE = "Deploy only from the release branch.";

/** Every other way to reach a tool. The first of each group is the reference for the rest. */
export async function interfaces(): Promise<string> {
  const home = await warmHome();
  const { command, args, env } = home.node("bench/programs/http-echo-server.cjs");
  const httpServer = spawn(command, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  try {
    const url = String(await once(httpServer.stdout, "data")).trim();
    const http = overHttp(home, url);
    const groups = [onNode(home), http, withBun(home)];
    const entrants = groups.flat();
    // One start that doesn't count caches the catalogs of the new entries.
    await measureFresh(entrants, [starting(1)]);
    const results = stacked(
      await measureFresh(entrants, [starting(ROUNDS)]),
      await measureRunning(entrants, [...smallCalls(ROUNDS, [16]), reading(ROUNDS, payload(home, "text", 8e6))]),
    );
    const measures = Object.keys(results[0] ?? {});
    const rows = groups.flatMap((group) => {
      const figures = group.map((contender) => results[entrants.indexOf(contender)]);
      return group.map(({ name }, index) => [
        index === 0 ? `**${name}**` : name,
        ...measures.map((measure) => cell(figures[index]?.[measure], index > 0 ? figures[0]?.[measure] : undefined)),
      ]);
    });
    const method = `Figures are medians of ${ROUNDS} rounds, or ${WARM_ROUNDS} for warm calls, with 25 servers cached. Ratios are to the bold row above. On Bun, the echo server runs on Bun too.`;
    const [minimal, ours] = http.map((contender) => results[entrants.indexOf(contender)]?.[FIRST_RESULT]);
    const aim = targets([
      ["First result from an HTTP server, over the minimal relay", ratio(ours, minimal), "at most", 1.5],
    ]);
    return ["## Interfaces", table(["", ...measures], rows), method, aim].join("\n\n");
  } finally {
    httpServer.stdin.end();
  }
}

function onNode(home: Home): Contender[] {
  const usual = facade(home);
  const modern = withEntry(home, "modern", stdioEntry(home.node(ECHO_SERVER, "modern"), ["echo"]));
  const module = { upstream: { module: join(ROOT, "bench/programs/echo-tools.mjs") }, used: ["echo"] };
  return [
    direct(home),
    { ...usual, name: "A listed tool, stdio, legacy era" },
    {
      ...usual,
      name: "Through `call`",
      toolCall: (tool, args) => plainCall("call", { tool: `echo__${tool}`, args }),
    },
    { ...usual, name: "Modern host", program: { ...usual.program, era: "modern" } },
    { ...modern, name: "Modern upstream" },
    { ...modern, name: "Both modern", program: { ...modern.program, era: "modern" } },
    { ...withEntry(home, "module", module), name: "`module` upstream" },
    toolbox(home),
    { ...direct(home), name: "Library, on the SDK's stdio", program: home.node("bench/programs/library-server.mjs") },
  ];
}

/** The toolbox has no echo, so its small call reads a note from a file. */
function toolbox(home: Home): Contender {
  const gateway = withEntry(home, "t", { upstream: { builtin: "toolbox" }, used: ["notepad_read"] });
  return {
    ...gateway,
    name: "Toolbox (`notepad_read`)",
    async smallCall(connection) {
      const answer = await connection.call(gateway.toolCall("notepad_read", { section: "priority" }));
      if (!answer.includes(NOTE)) throw new WrongAnswer(`the notepad reads: ${answer}`);
    },
    async prepare(connection) {
      await connection.call(gateway.toolCall("notepad_write_priority", { content: NOTE }));
    },
  };
}

function overHttp(home: Home, url: string): Contender[] {
  return [
    { ...direct(home), name: "Minimal HTTP relay", program: home.node("bench/programs/http-relay.cjs", url) },
    { ...withEntry(home, "http", { upstream: { url }, used: ["echo"] }), name: "HTTP upstream" },
  ];
}

function withBun(home: Home): Contender[] {
  const echo = onBun(home.node(ECHO_SERVER));
  const gateway = withEntry(home, "bun", stdioEntry(echo, ["echo"]));
  const source = sourceOnBun(home);
  return [
    { ...direct(home), name: `Direct, Bun ${BUN_VERSION}`, program: echo },
    { ...gateway, name: "The built file on Bun", program: onBun(gateway.program) },
    {
      ...gateway,
      name: "The source on Bun",
      program: { ...source, args: [...source.args, ...gateway.program.args.slice(1)] },
    },
  ];
}

/** The gateway with this entry in the echo server's place. Its own name gives it a catalog of its own. */
function withEntry(home: Home, server: string, entry: Entry): Contender {
  const config = JSON.stringify({ ...home.entries, echo: undefined, [server]: entry }, null, 2);
  return facade(home, home.write(`${server}.servers.json`, config), server);
}
