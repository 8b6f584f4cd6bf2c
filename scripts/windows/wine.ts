import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addRandomSource, installPrograms } from "./machine.ts";

const POLL_MS = 500;
/** Longer than any test may take, with its retries. */
const MAX_SILENCE_MS = 300_000;
const CRASH_NOTICE_MS = 5000;
/** For any one run. */
const ATTEMPTS = 6;

/** Wine itself has failed, which says nothing of the program that it ran. */
class WineError extends Error {}

/** Runs Windows Node with each list of arguments, on a Wine machine that is then deleted. Returns the exit codes. */
export async function runUnderWine(programs: string, runs: string[][], cwd: string): Promise<number[]> {
  // The listeners stay, so that a second signal does not cut the cleaning up short.
  const interrupted = new Promise<never>((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => reject(new Error(signal)));
  });
  const codes: number[] = [];
  for (let attempt = 1; codes.length < runs.length; attempt++) {
    const before = codes.length;
    try {
      for await (const code of onNewMachine(programs, runs.slice(before), cwd, interrupted)) codes.push(code);
    } catch (error) {
      if (codes.length > before) attempt = 1;
      if (!(error instanceof WineError) || attempt === ATTEMPTS) throw error;
      console.error(`\n${error.message} That run starts again on a new machine.`);
    }
  }
  return codes;
}

async function* onNewMachine(
  programs: string,
  runs: string[][],
  cwd: string,
  interrupted: Promise<never>,
): AsyncGenerator<number> {
  const scratch = mkdtempSync(join(tmpdir(), "mcp-facade-wine-"));
  const machine = join(scratch, "machine");
  const env = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    HOME: scratch,
    TMPDIR: scratch,
    WINEPREFIX: machine,
    WINEPATH: "C:\\Program Files\\nodejs",
    WINEDEBUG: "-all",
    // Wine would offer to download .NET and a browser, write desktop menus, and hold a crashed process in a debugger.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
  };
  // Node under Wine cannot write to a Unix pipe or terminal, so its output passes through a file.
  const log = join(scratch, "output");
  const output = openSync(log, "a");
  let fail = (_what: string): void => {};
  const broken = new Promise<never>((_, reject) => {
    fail = (what) => reject(new WineError(`Wine ${what}.`));
  });
  const silence = setTimeout(fail, MAX_SILENCE_MS, "has hung");
  let shown = 0;
  const show = (): void => {
    const fresh = readFileSync(log).subarray(shown);
    if (fresh.length > 0) silence.refresh();
    process.stdout.write(fresh);
    shown += fresh.length;
  };
  const start = async (program: string, ...words: string[]): Promise<number> =>
    (await once(spawn(program, words, { cwd, env, stdio: ["ignore", output, output] }), "exit"))[0] ?? 1;
  const run = (program: string, ...words: string[]): Promise<number> =>
    Promise.race([start(program, ...words), broken, interrupted]);

  let timer: NodeJS.Timeout | undefined;
  try {
    mkdirSync(machine);
    // Left to itself, the server stops between two programs, and the second may start while it does.
    await start("wineserver", "--persistent=60");
    void start("wineserver", "--wait").then(() => fail("has crashed"));
    // The first program also sets the machine up. Node refuses the older Windows that is Wine's default.
    if ((await run("wine", "winecfg", "-v", "win10")) !== 0) throw new WineError("Wine could not set up a machine.");
    addRandomSource(join(machine, "drive_c/windows/system32"));
    installPrograms(programs, join(machine, "drive_c/Program Files/nodejs"));
    // What Wine has said so far matters only if one of those steps fails.
    shown = readFileSync(log).length;
    timer = setInterval(show, POLL_MS);
    for (const args of runs) {
      const code = await run("wine", "node", ...args);
      // The processes of a crashed server may end before its crash is noticed.
      if (code !== 0) await Promise.race([broken, sleep(CRASH_NOTICE_MS)]);
      yield code;
    }
  } finally {
    clearInterval(timer);
    show();
    clearTimeout(silence);
    await endProcessesOf(machine);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** They are known by their WINEPREFIX, since `wineserver --kill` does nothing once the server has crashed. */
async function endProcessesOf(machine: string): Promise<void> {
  // Wine may have ended a process's first thread, whose environment is then gone.
  const isOurs = (pid: string): boolean =>
    unlessGone(() => readdirSync(`/proc/${pid}/task`))?.some((thread) =>
      unlessGone(() => readFileSync(`/proc/${pid}/task/${thread}/environ`))?.includes(`WINEPREFIX=${machine}\0`),
    ) ?? false;
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && isOurs(name));
  for (const pid of pids) unlessGone(() => process.kill(Number(pid), "SIGKILL"));
  // One of them may just have started another.
  if (pids.length > 0) await sleep(POLL_MS).then(() => endProcessesOf(machine));
}

function unlessGone<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
