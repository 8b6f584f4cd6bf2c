import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const PACKAGE = join(ROOT, ".test-package");
export const FACADE = join(PACKAGE, "dist/facade.cjs");

/** What any host passes on. Windows spells it `Path`. */
const SYSTEM =
  process.platform === "win32"
    ? { Path: process.env.PATH, PATHEXT: process.env.PATHEXT, ComSpec: process.env.ComSpec }
    : { PATH: process.env.PATH };

/** A scratch home with a config in it, and mock servers to put in that config. */
export function sandbox() {
  // Many homes on Windows have a space.
  const dir = mkdtempSync(join(tmpdir(), process.platform === "win32" ? "my box-" : "box-"));
  const home = join(dir, "facade-home");
  const write = (name, content, mode) => {
    const file = join(dir, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2), { mode });
    return file;
  };
  let mocks = 0;
  let gates = 0;
  return {
    dir,
    home,
    env: { ...SYSTEM, HOME: dir, USERPROFILE: dir, MCP_FACADE_HOME: home },
    write,
    configure: (servers) => write("facade-home/facade.servers.json", servers),
    catalogFile: (server) => join(home, "catalogs", `${server}.json`),

    /** A mock that is given `file` as its `until` waits there until the test calls `open`. */
    gate() {
      const name = `gate-${++gates}`;
      return { file: join(dir, name), open: () => write(name, "") };
    },

    /** A stdio mock: `upstream` is its config, and the rest tells what it has seen. */
    mock(options = {}) {
      const name = `mock-${++mocks}`;
      const journal = join(dir, `${name}.jsonl`);
      const change = (changes) => write(`${name}.json`, { ...options, ...changes, journal });
      const seen = (method) =>
        (existsSync(journal) ? readFileSync(journal, "utf8").split("\n").slice(0, -1) : [])
          .map((line) => JSON.parse(line))
          .filter((entry) => entry.method === method);
      return {
        upstream: { command: process.execPath, args: [join(import.meta.dirname, "mock-stdio.mjs"), change({})] },
        /** Takes effect at its next start. */
        change,
        seen,
        pids: () => seen("start").map((entry) => entry.pid),
        calls: () => seen("tools/call").map((entry) => entry.params),
      };
    },
  };
}

export function tool(name, rest = {}) {
  return { name, inputSchema: { type: "object" }, ...rest };
}

/** A zombie has ended, though a container without an init may never reap it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
