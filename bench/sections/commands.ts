import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSearch, QUERY, WrongAnswer } from "../harness/answers.ts";
import { onBun, sourceOnBun } from "../harness/bun.ts";
import type { Program } from "../harness/connection.ts";
import { ECHO_SERVER, FACADE, type Home, ROOT, scratchHome, warmHome } from "../harness/home.ts";
import { type Figures, interleave } from "../harness/measure.ts";
import { cell, table } from "../harness/table.ts";

const ROUNDS = 7;
const BARE = "`-e 0`";
const RUNTIMES = [
  { name: "Node", gateway: (home: Home) => home.node(FACADE) },
  { name: "The built file on Bun", gateway: (home: Home) => onBun(home.node(FACADE)) },
  { name: "The source on Bun", gateway: sourceOnBun },
];

/** A command, with what its output must match. */
type Command = [words: string[], output: RegExp];

const OTHERS: Command[] = [
  [["list"], /echo/],
  [["tools"], /echo__echo/],
  [["describe", "echo__echo"], /inputSchema/],
  [["status", "echo"], /echo +ready/],
  [["refresh", "echo"], /echo/],
  [["review", "echo"], /change/i],
  [["add", "new", "--", process.execPath, join(ROOT, ECHO_SERVER)], /new/],
  [["disable", "new"], /new/],
  [["remove", "new"], /new/],
  [["secret", "list"], /secret/i],
  [["stats"], /echo/],
  [["ps"], /running|window/i],
  [["completion", "bash"], /complete/],
];
/** These run in turn on a host that has all the servers. */
const MOVES: Command[] = [
  [["import", "--yes", "--json"], /"applied": ?true/],
  [["doctor"], /Claude Code/],
  [["import", "--undo", "--yes", "--json"], /"applied": ?true/],
];
const OTHER_ROUNDS = 3;

/** What a user waits for at a shell, from the spawn to the exit. */
export async function commands(): Promise<string> {
  const [home, largeHome] = [await warmHome(), await warmHome(250)];
  const medians = await interleave(RUNTIMES, ROUNDS, async ({ gateway }): Promise<Figures> => {
    const command = (where: Home, ...args: string[]): Program => {
      const program = gateway(where);
      return { ...program, args: [...program.args, ...args, "--config", where.config] };
    };
    return {
      [BARE]: msToExit({ ...command(home), args: ["-e", "0"] }, printed("")),
      "`discover`": msToExit(command(home, "discover", QUERY), checkSearch),
      "`discover`, 250 servers": msToExit(command(largeHome, "discover", QUERY), checkSearch),
      "`call`": msToExit(command(home, "call", "echo__echo", '{"text":"hello"}'), printed("hello")),
    };
  });
  const rows = Object.keys(medians[0] ?? {}).map((row) => [
    `${row}, ms`,
    ...medians.map((figures) => cell(figures[row], row === BARE ? undefined : figures[BARE])),
  ]);
  return [
    "## Command line",
    table(["", ...RUNTIMES.map(({ name }) => name)], rows),
    `Figures are medians of ${ROUNDS} runs from spawn to exit, with ratios to the bare runtime. \`call\` also starts and stops the echo server, on Node.`,
    await otherCommands([home, largeHome]),
    `These are medians of ${OTHER_ROUNDS} runs on Node. A command that takes a server is given an echo server. \`import\` and \`doctor\` start every server.`,
  ].join("\n\n");
}

async function otherCommands(homes: Home[]): Promise<string> {
  const medians = await interleave(homes, OTHER_ROUNDS, async (home) => {
    const config = readFileSync(home.config, "utf8");
    const times = timesOf(OTHERS, home);
    home.write("facade.servers.json", config);
    const host = scratchHome();
    const servers = Object.entries(home.entries).map(([name, { upstream }]) => [name, upstream]);
    host.write(".claude.json", JSON.stringify({ mcpServers: Object.fromEntries(servers) }));
    return { ...times, ...timesOf(MOVES, host) };
  });
  const names = Object.keys(medians[0] ?? {});
  const rows = names.map((name) => [`\`${name}\`, ms`, ...medians.map((figures) => cell(figures[name]))]);
  return table(["", ...homes.map(({ catalogs }) => `${catalogs.length} servers`)], rows);
}

function timesOf(commands: Command[], home: Pick<Home, "node">): Figures {
  const times = commands.map(([words, expected]) => {
    const name = words.slice(0, words.includes("--undo") ? 2 : 1).join(" ");
    const check = (output: string): void => {
      if (!expected.test(output)) throw new WrongAnswer(`${name} printed: ${output}`);
    };
    return [name, msToExit(home.node(FACADE, ...words), check)];
  });
  return Object.fromEntries(times);
}

function msToExit({ command, args, env, cwd }: Program, check: (output: string) => void): number {
  const start = performance.now();
  const output = execFileSync(command, args, { env, cwd, encoding: "utf8", stdio: "pipe", timeout: 60_000 });
  const ms = performance.now() - start;
  check(output);
  return ms;
}

function printed(expected: string): (output: string) => void {
  return (output) => {
    if (output.trim() !== expected) throw new WrongAnswer(`expected "${expected}", but the command printed: ${output}`);
  };
}
