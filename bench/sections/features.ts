import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { TokenStore } from "../../src/serve/http/auth/tokens.ts";
import type { Era } from "../../src/wire/protocol.ts";
import { WrongAnswer } from "../harness/answers.ts";
import { type Connection, connected, SILENCE_MS, type ToolCall, type ToolResult } from "../harness/connection.ts";
import { plainCall } from "../harness/contenders.ts";
import { ECHO_SERVER, FACADE, ROOT, scratchHome } from "../harness/home.ts";
import { HttpHost } from "../harness/http-host.ts";
import { type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { cell, table } from "../harness/table.ts";
import { brokerGone } from "../harness/window.ts";
import { extensions } from "./extensions.ts";

type Scratch = ReturnType<typeof scratchHome>;
type Host = Pick<Connection, "request">;

/** A setting of the echo server's entry, or another route to its tool. */
interface Feature {
  name: string;
  settings?: object;
  env?: Record<string, string>;
  isModule?: boolean;
  profile?: object;
  projectFile?: object;
  /** A call whose result holds the text. */
  call?(text: string): ToolCall;
  asTask?: boolean;
  isTraced?: boolean;
}

interface Interface {
  name: string;
  offers(feature: Feature): boolean;
  sample(feature: Feature, home: Scratch): Promise<Figures>;
}

const ROUNDS = 3;
const CALLS = 50;
/** Each script starts a thread, so 50 of them would take most of the section's time. */
const CALLING_MS = 400;
const PROFILE = "bench";
const RULES = { deny: ["delete_*", "drop_*"], confirm: ["deploy_*"] };
const echo = (text: string): ToolCall => plainCall("echo__echo", { text });

const FEATURES: Feature[] = [
  { name: "A listed tool" },
  { name: "Under a profile's rules", profile: RULES },
  { name: "Under a project's rules", projectFile: { $defaults: RULES } },
  { name: "With a stored secret", env: { API_TOKEN: `\${secret:TOKEN}` } },
  { name: "With a secret from a command", env: { API_TOKEN: `\${exec:echo 9f8a7b6c5d4e}` } },
  { name: 'With `"onChange": "hold"`', settings: { onChange: "hold" } },
  { name: "With `maxConcurrent`", settings: { maxConcurrent: 1 } },
  { name: "Shared", settings: { share: "user" } },
  { name: "In a module", isModule: true, profile: {}, settings: { profiles: [PROFILE] } },
  { name: "While `trace` runs", isTraced: true },
  { name: "As a task", asTask: true },
  {
    name: "With `select`",
    call: (text) =>
      plainCall("call", { tool: "echo__echo", args: { text: JSON.stringify({ text, more: 1 }) }, select: "text" }),
  },
  {
    name: "Through `facade__read`",
    settings: { readTools: ["echo"] },
    call: (text) => plainCall("facade__read", { tool: "echo__echo", args: { text } }),
  },
  {
    name: "From a script",
    call: (text) => plainCall("facade__run", { code: `return call("echo__echo", ${JSON.stringify({ text })})` }),
  },
];

const INTERFACES: Interface[] = [
  overStdio("legacy"),
  overStdio("modern"),
  overHttp("legacy"),
  overHttp("modern"),
  { name: "`mcp-facade call`", offers: ({ asTask, isTraced }) => !asTask && !isTraced, sample: atTheShell },
];

/** Each feature that a call can pass through, by each way into the gateway. */
export async function features(): Promise<string> {
  const cases = FEATURES.flatMap((feature) => {
    const home = homeFor(feature);
    return INTERFACES.filter((way) => way.offers(feature)).map((way) => ({ feature, way, home }));
  });
  const sample = ({ feature, way, home }: (typeof cases)[number]): Promise<Figures> =>
    whileTraced(feature, home, () => way.sample(feature, home)).then(
      (figures) => brokerGone(home.dir).then(() => figures),
      (cause) => Promise.reject(new Error(`${feature.name}, ${way.name}`, { cause })),
    );
  // A round that doesn't count stores the catalogs.
  await interleave(cases, 1, sample);
  const results = await interleave(cases, ROUNDS, sample);
  const figure = (feature: Feature | undefined, way: Interface, key: string): number | undefined =>
    results[cases.findIndex((each) => each.feature === feature && each.way === way)]?.[key];
  const tableOf = (title: string, key: string, ways: Interface[]): string =>
    table(
      [title, ...ways.map(({ name }) => name)],
      FEATURES.map((feature, at) => [
        feature.name,
        ...ways.map((way) => cell(figure(feature, way, key), at > 0 ? figure(FEATURES[0], way, key) : undefined)),
      ]),
    );
  return [
    "## Features",
    tableOf("First result, ms", "first", INTERFACES),
    tableOf(`Each of the next ${CALLS} calls, ms`, "next", INTERFACES.slice(0, -1)),
    `Figures are medians of ${ROUNDS} starts with only the echo server, and ratios are to the first row. The first result is timed from the spawn over stdio, from the first request over HTTP, and from spawn to exit at the shell. Calls stop after ${CALLING_MS} ms, so a slow route makes fewer. A cell is empty where that interface lacks the feature.`,
    await extensions(),
  ].join("\n\n");
}

function homeFor({ settings, env, isModule, profile, projectFile }: Feature): Scratch {
  const home = scratchHome();
  const { command, args } = home.node(ECHO_SERVER);
  const upstream = isModule ? { module: join(ROOT, "bench/programs/echo-tools.mjs") } : { command, args, env };
  const config = {
    $serve: { limits: { callsPerSecond: 1_000_000 } },
    $profiles: profile && { [PROFILE]: profile },
    facade: { used: ["read", "run"] },
    echo: { upstream, used: ["echo"], ...settings },
  };
  home.write("facade.servers.json", JSON.stringify(config));
  home.write("secrets.json", JSON.stringify({ format: 1, secrets: { TOKEN: "9f8a7b6c5d4e3f2a1b0c" } }));
  if (projectFile) home.write("project/.mcp-facade.json", JSON.stringify(projectFile));
  return home;
}

function profileFlags({ profile }: Feature): string[] {
  return profile ? ["--profile", PROFILE] : [];
}

function overStdio(era: Era): Interface {
  return {
    name: `stdio, ${era}`,
    offers: ({ asTask }) => !asTask || era === "legacy",
    sample(feature, home) {
      const began = performance.now();
      return connected({ ...home.node(FACADE, ...profileFlags(feature)), era }, (host) =>
        session(feature, home, host, began),
      );
    },
  };
}

function overHttp(era: Era): Interface {
  return {
    name: `HTTP, ${era}`,
    offers: ({ asTask, projectFile, isTraced }) => !projectFile && !isTraced && (!asTask || era === "legacy"),
    sample(feature, home) {
      const token = new TokenStore(home.dir).create("bench", feature.profile && PROFILE);
      return beside(home, ["serve", "--listen", "127.0.0.1:0"], /http:\/\/[\d.:]+/, async (origin) => {
        const [host, began] = [new HttpHost(`${origin}/mcp`, token, era), performance.now()];
        try {
          await host.initialize();
          return await session(feature, home, host, began);
        } finally {
          host.close();
        }
      });
    },
  };
}

async function atTheShell(feature: Feature, home: Scratch): Promise<Figures> {
  const call = (feature.call ?? echo)("hello");
  const { tool, args: inner, select } = call.arguments;
  const words =
    call.name === "call"
      ? [String(tool), JSON.stringify(inner), "--select", String(select)]
      : [call.name, JSON.stringify(call.arguments)];
  const { command, args, ...options } = home.node(FACADE, "call", ...words, ...profileFlags(feature));
  const run = async (): Promise<void> =>
    check(execFileSync(command, args, { ...options, encoding: "utf8", stdio: "pipe" }), "hello");
  return { first: await msOf(run) };
}

async function session(feature: Feature, home: Scratch, host: Host, began: number): Promise<Figures> {
  const call = async (text: string): Promise<void> => {
    const params = (feature.call ?? echo)(text);
    let result: ToolResult;
    if (feature.asTask) {
      const { task } = await host.request<{ task: { taskId: string } }>("tools/call", { ...params, task: {} });
      result = await host.request("tasks/result", { taskId: task.taskId });
    } else result = await host.request("tools/call", params);
    check(result.content[0]?.text ?? "", text);
  };
  await host.request("tools/list", {});
  await call("hello");
  const first = performance.now() - began;
  // A trace joins a new window only after a moment.
  while (feature.isTraced && statSync(join(home.dir, "trace.out")).size === 0) {
    if (performance.now() > began + SILENCE_MS) throw new Error("the trace showed no call");
    await call("hello");
  }
  const times: number[] = [];
  const end = performance.now() + CALLING_MS;
  while (times.length < CALLS && performance.now() < end) {
    times.push(await msOf(() => call(`call ${times.length}`)));
  }
  return { first, next: median(times) };
}

function check(answer: string, text: string): void {
  if (![text, JSON.stringify(text)].includes(answer.trim())) throw new WrongAnswer(`"${text}" came back as: ${answer}`);
}

function whileTraced(feature: Feature, home: Scratch, work: () => Promise<Figures>): Promise<Figures> {
  return feature.isTraced ? beside(home, ["trace"], /./, work) : work();
}

/** Runs a command for as long as `work` takes, which starts once the command has printed `ready` on stderr. */
async function beside<T>(
  home: Scratch,
  words: string[],
  ready: RegExp,
  work: (said: string) => Promise<T>,
): Promise<T> {
  const { command, args, ...options } = home.node(FACADE, ...words);
  const output = openSync(join(home.dir, `${words[0]}.out`), "w");
  const child = spawn(command, args, { ...options, stdio: ["ignore", output, "pipe"] });
  closeSync(output);
  const exited = once(child, "exit");
  try {
    for await (const line of createInterface({ input: child.stderr as Readable })) {
      const said = ready.exec(line)?.[0];
      if (said) return await work(said);
    }
    throw new Error(`${words[0]} ended before it was ready`);
  } finally {
    child.kill();
    await exited;
  }
}
