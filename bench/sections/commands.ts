import { execFileSync } from "node:child_process";
import { checkSearch, QUERY, WrongAnswer } from "../harness/answers.ts";
import { onBun, sourceOnBun } from "../harness/bun.ts";
import type { Program } from "../harness/connection.ts";
import { FACADE, type Home, warmHome } from "../harness/home.ts";
import { type Figures, interleave } from "../harness/measure.ts";
import { cell, table } from "../harness/table.ts";

const ROUNDS = 7;
const BARE = "`-e 0`";
const RUNTIMES = [
  { name: "Node", gateway: (home: Home) => home.node(FACADE) },
  { name: "The built file on Bun", gateway: (home: Home) => onBun(home.node(FACADE)) },
  { name: "The source on Bun", gateway: sourceOnBun },
];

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
    `Medians of ${ROUNDS} runs from spawn to exit, with ratios to the bare runtime; \`call\` also starts and stops the echo server, on Node.`,
  ].join("\n\n");
}

function msToExit({ command, args, env, cwd }: Program, check: (output: string) => void): number {
  const start = performance.now();
  const output = execFileSync(command, args, { env, cwd, encoding: "utf8", timeout: 60_000 });
  const ms = performance.now() - start;
  check(output);
  return ms;
}

function printed(expected: string): (output: string) => void {
  return (output) => {
    if (output.trim() !== expected) throw new WrongAnswer(`expected "${expected}", but the command printed: ${output}`);
  };
}
