import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const POLL_MS = 500;

/** Runs Windows Node from `programs` on a new Wine machine, which is then ended and deleted. Returns its exit code. */
export async function runUnderWine(programs: string, args: string[], cwd: string): Promise<number> {
  const scratch = mkdtempSync(join(tmpdir(), "mcp-facade-wine-"));
  const drive = join(scratch, "machine/drive_c");
  const env = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    HOME: scratch,
    TMPDIR: scratch,
    WINEPREFIX: join(scratch, "machine"),
    WINEPATH: "C:\\Program Files\\nodejs",
    WINEDEBUG: "-all",
    // Wine would offer to download .NET and a browser, write desktop menus, and hold a crashed process in a debugger.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
  };
  // Node under Wine cannot write to a Unix pipe or terminal, so its output passes through a file.
  const log = join(scratch, "output");
  const output = openSync(log, "a");
  let shown = 0;
  const show = (): void => {
    const bytes = readFileSync(log);
    process.stdout.write(bytes.subarray(shown));
    shown = bytes.length;
  };
  const interrupted = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map(heard));
  const run = async (program: string, ...words: string[]): Promise<number> => {
    const child = spawn(program, words, { cwd, env, stdio: ["ignore", output, output] });
    return Promise.race([once(child, "exit").then(([code]) => code ?? 1), interrupted]);
  };
  const prepare = async (program: string, ...words: string[]): Promise<void> => {
    if ((await run(program, ...words)) !== 0) throw new Error(`${program} ${words.join(" ")} failed`);
  };

  const timer = setInterval(show, POLL_MS);
  try {
    mkdirSync(env.WINEPREFIX);
    // Left to itself, the server stops between two programs, and the second may start while it does.
    await prepare("wineserver", "--persistent");
    await prepare("wine", "wineboot", "--init");
    await prepare("wine", "winecfg", "-v", "win10");
    addRandomSource(scratch, join(drive, "windows/system32"));
    install(programs, join(drive, "Program Files/nodejs"));
    return await run("wine", "node", ...args);
  } finally {
    // These reach only the processes of this WINEPREFIX.
    for (const option of ["--kill", "--wait"])
      await once(spawn("wineserver", [option], { env, stdio: "ignore" }), "exit");
    clearInterval(timer);
    show();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The listener stays, so that a second signal does not cut the cleaning up short. */
function heard(signal: string): Promise<number> {
  return new Promise((resolve) => process.on(signal, () => resolve(1)));
}

/** Programs in Rust need a library that Wine 8 lacks. Its one function is an older one under a new name. */
function addRandomSource(scratch: string, system: string): void {
  const exports = join(scratch, "random.def");
  const library = join(system, "bcryptprimitives.dll");
  writeFileSync(exports, "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n");
  if (!readdirSync(system).includes("bcryptprimitives.dll"))
    execFileSync("ld", ["-m", "i386pep", "--shared", "--entry", "0", "-o", library, exports]);
}

/** Wine's cmd.exe prints the `::` comment that npm's shims start with, so they are copied without it. */
function install(programs: string, folder: string): void {
  mkdirSync(folder);
  for (const name of readdirSync(programs)) {
    const [from, to] = [join(programs, name), join(folder, name)];
    if (name.endsWith(".cmd")) writeFileSync(to, readFileSync(from, "utf8").replace(/^::.*\r?\n/, ""));
    else symlinkSync(from, to);
  }
}
