import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { writeAndCheck } from "../../../src/toolbox/lsp/new-problems.ts";
import { lspTools } from "../../../src/toolbox/lsp/tools.ts";
import { runTool } from "../../../src/tools/run.ts";
import { textOf } from "../../support/host.ts";
import { isRunning } from "../../support/sandbox.ts";
import { contextIn } from "../scratch-project.ts";
import { scratch } from "./project.ts";

const AT = { file: "a.c", line: 1, character: 0 };
const RANGE = { file: "a.c", startLine: 1, startCharacter: 0, endLine: 1, endCharacter: 1 };
const MOCK = `#!/bin/sh\nexec "${process.execPath}" "${join(import.meta.dirname, "mock-server.mjs")}"\n`;

/** A project whose own clangd is the mock, with the tools in this process, where the clock can be moved. */
function mocked(files, servers) {
  const folder = scratch(files);
  folder.write("node_modules/.bin/clangd", MOCK, 0o755);
  const cleanups = new Set();
  const progress = [];
  const close = () => Promise.all([...cleanups].map((cleanup) => cleanup()));
  onTestFinished(close);
  const contextWith = (signal = new AbortController().signal) =>
    contextIn(folder.dir, {
      signal,
      scope: folder,
      progress: (message) => progress.push(message),
      onClose: (cleanup) => cleanups.add(cleanup),
    });
  const ask = async (name, args, signal) => {
    const result = await runTool(
      lspTools(servers).find((tool) => tool.name === `lsp_${name}`),
      args,
      contextWith(signal),
    );
    return `${result.isError ? "ERROR " : ""}${textOf(result).replaceAll(`${folder.dir}/`, "")}`;
  };
  const journal = join(folder.dir, "journal.txt");
  const pids = (event) =>
    (existsSync(journal) ? readFileSync(journal, "utf8").split("\n") : [])
      .filter((line) => line.startsWith(`${event} `))
      .map((line) => Number(line.split(" ")[1]));
  return { ...folder, ask, contextWith, pids, progress, close };
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

describe.skipIf(process.platform === "win32")("a language server", () => {
  test("is not waited for while it does work that has no title", async () => {
    const { ask, progress } = mocked({ "a.c": "UNTITLED" });
    expect(await ask("hover", AT)).toBe("UNTITLED indexed=false");
    expect(progress).not.toContain("Waiting for clangd to load the project");
  });

  test("can be added, or given settings, in the config", async () => {
    const { ask, write } = mocked(
      { "a.zig": "SETTINGS", "a.json": "SETTINGS" },
      {
        zig: { command: "zls", extensions: [".zig"], settings: { zls: { level: 2 } } },
        json: { settings: { json: { format: true } } },
      },
    );
    for (const program of ["zls", "vscode-json-language-server"]) write(`node_modules/.bin/${program}`, MOCK, 0o755);
    expect(await ask("hover", { ...AT, file: "a.zig" })).toBe('{"zls":{"level":2}}');
    expect(await ask("hover", { ...AT, file: "a.json" })).toBe('{"json":{"validate":{"enable":true},"format":true}}');
    expect(await ask("servers", {})).toMatch(/zig: \S*zls \(zig\)/);
  });

  test("starts once for racing calls, with progress, though the first is cancelled", async () => {
    const { ask, pids, progress, write } = mocked({ "a.c": "one", "slow-start": "" });
    const controller = new AbortController();
    const first = ask("hover", AT, controller.signal);
    await expect.poll(() => progress).toContain("Waiting for clangd to start");
    const others = [ask("hover", AT), ask("hover", AT)];
    controller.abort();
    expect(await first).toMatch(/^ERROR/);
    write("go", "");
    expect(await Promise.all(others)).toEqual(["one indexed=false", "one indexed=false"]);
    expect(pids("start")).toHaveLength(1);
  });

  test("is given time to index", async () => {
    const { ask, progress, write } = mocked({ "a.c": "INDEX" });
    const answer = ask("hover", AT);
    await expect.poll(() => progress).toContain("Waiting for clangd to load the project");
    write("go", "");
    expect(await answer).toBe("INDEX indexed=true");
  });

  test("hears of a cancelled request", async () => {
    const { ask, pids } = mocked({ "a.c": "HOLD" });
    const controller = new AbortController();
    const answer = ask("hover", AT, controller.signal);
    await expect.poll(() => pids("hover")).toHaveLength(1);
    controller.abort();
    expect(await answer).toMatch(/^ERROR/);
    await expect.poll(() => pids("cancelled")).toHaveLength(1);
  });

  test("is stopped when idle, but not while in use", async () => {
    const { ask, pids, write, close } = mocked({ "a.c": "one" });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    await ask("hover", AT);
    await vi.advanceTimersByTimeAsync(4 * 60_000);
    write("a.c", "HOLD");
    const held = ask("hover", AT);
    await expect.poll(() => pids("hover")).toHaveLength(2);
    await vi.advanceTimersByTimeAsync(90_000);
    write("go", "");
    expect(await held).toBe("HOLD indexed=false");
    await vi.advanceTimersByTimeAsync(5 * 60_000);
    await expect.poll(() => pids("start").map(isRunning)).toEqual([false]);

    expect(await ask("hover", AT)).toBe("HOLD indexed=false");
    await close();
    expect(pids("start").map(isRunning)).toEqual([false, false]);
  });

  test("that fails before an edit does not make the file's old problems new", async () => {
    const { ask, contextWith, dir, write, remove } = mocked({ "a.c": "BAD", "no-start": "" });
    await ask("servers", {});
    const edit = () => {
      remove("no-start");
      write("a.c", "BAD still");
    };
    const { text } = await writeAndCheck({ paths: [join(dir, "a.c")], unchecked: [], write: edit }, contextWith());
    expect(text).toMatch(/^Not checked:\na.c: clangd exited/);
  });

  test("is restarted after a crash, whose cause is named", async () => {
    const { ask, write, remove } = mocked({ "a.c": "CRASH" });
    const cause = "clangd exited with code 3.\nIts last error output:\npanic: index out of range";
    expect(await ask("hover", AT)).toBe(`ERROR ${cause}`);
    write("no-start", "");
    expect(await ask("hover", AT)).toMatch(/^ERROR clangd exited with code 3.*libmock.so/s);
    remove("no-start");
    write("a.c", "CRASH ONCE");
    expect(await ask("hover", AT)).toBe(`CRASH ONCE indexed=false\n\nThe server was restarted: ${cause}`);
  });

  test("that watches no files starts afresh when another file changes", async () => {
    const { ask, write, pids } = mocked({ "a.c": "one", "a.h": "" });
    await ask("hover", AT);
    write("a.c", "two");
    expect(await ask("hover", AT)).toBe("two indexed=false");
    expect(pids("start")).toHaveLength(1);
    write("a.h", "int a;");
    await ask("hover", AT);
    expect(pids("start").map(isRunning)).toEqual([false, true]);
  });

  test("is believed only on the current text, and its silence is no verdict", async () => {
    const { ask, write, pids } = mocked({ "a.c": "BAD" });
    const check = () => ask("diagnostics", { file: "a.c" });
    expect(await check()).toContain("1:1-1:2 error: bad word");
    write("a.c", "BAD still");
    expect(await check()).toContain("bad word");
    write("a.c", "good");
    expect(await check()).toMatch(/^No diagnostics/);

    write("a.c", "SILENT");
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    const answer = check();
    await expect.poll(() => pids("open")).toHaveLength(4);
    await vi.advanceTimersByTimeAsync(31_000);
    expect(await answer).toMatch(/^ERROR clangd said nothing of a.c/);
  });

  test("does not pass a file because it was just closed to make room", async () => {
    const { ask } = mocked(Object.fromEntries(Array.from({ length: 17 }, (_, index) => [`${index}.c`, "BAD"])));
    expect(await ask("diagnostics_directory", { directory: "." })).toMatch(/^17 errors/);
    expect(await ask("diagnostics", { file: "0.c" })).toContain("bad word");
  });

  test("gets an answer to each of its requests, and none of its edits is applied", async () => {
    const { ask, pids, dir } = mocked({ "a.c": "ASK" });
    expect(await ask("hover", AT)).toBe("[[null,null],null,null,null,-32601]");
    expect(await ask("code_action_resolve", { ...RANGE, actionIndex: 1 })).toContain("a.c\n@@ 1\n-ASK\n+xSK");
    expect(await ask("code_action_resolve", { ...RANGE, actionIndex: 2 })).toContain("Command, not run: mock.tidy");
    expect(pids("mock.tidy")).toEqual([]);
    expect(readFileSync(join(dir, "a.c"), "utf8")).toBe("ASK");
  });

  test("is given the settings that switch its checks on", async () => {
    const { ask, write } = mocked({ "a.json": "SETTINGS" });
    write("node_modules/.bin/vscode-json-language-server", MOCK, 0o755);
    expect(await ask("hover", { ...AT, file: "a.json" })).toBe('{"json":{"validate":{"enable":true}}}');
  });

  test("starts afresh when a package is installed", async () => {
    const { ask, write, pids } = mocked({ "a.py": "WATCH", ".venv/pyvenv.cfg": "" });
    const packages = ".venv/lib/python3.12/site-packages";
    write(".venv/bin/ty", MOCK, 0o755);
    write(`${packages}/one.py`, "");
    await ask("hover", { ...AT, file: "a.py" });
    write("b.py", "");
    await ask("hover", { ...AT, file: "a.py" });
    expect([pids("start").length, pids("watched").length]).toEqual([1, 1]);
    write(`${packages}/two.py`, "");
    await ask("hover", { ...AT, file: "a.py" });
    expect(pids("start")).toHaveLength(2);
  });

  test("has a long list paged", async () => {
    const { ask } = mocked({ "a.c": "one" });
    expect(await ask("find_references", AT)).toMatch(/^700 references:.* 200:1\n\n.* with offset 200\.$/s);
    expect(await ask("find_references", { ...AT, offset: 698 })).toBe("700 references:\na.c\n  699:1\n  700:1");
  });

  test("is not started for bad input", async () => {
    const { ask, pids } = mocked({ "a.c": "one\r\n", "a.txt": "" });
    expect(await ask("hover", { ...AT, line: 0 })).toMatch(/^ERROR Invalid arguments.*line/s);
    expect(await ask("hover", { ...AT, character: 5 })).toMatch(/^ERROR Character 5 .* which has 3 characters/);
    expect(await ask("hover", { file: "a.c", line: 1 })).toMatch(/^ERROR Give symbol/);
    expect(await ask("hover", { ...AT, file: "b.c" })).toBe("ERROR The file b.c does not exist");
    expect(await ask("hover", { ...AT, file: "a.txt" })).toMatch(/^ERROR No language server handles a.txt/);
    expect(await ask("code_actions", { ...RANGE, endCharacter: undefined })).toBe("ERROR endCharacter is required");
    expect(await ask("code_actions", { ...RANGE, endChar: 2 })).toMatch(/^ERROR endCharacter and endChar differ/);
    expect(await ask("code_actions", { ...RANGE, startCharacter: 2 })).toBe("ERROR The range ends before it starts");
    expect(pids("start")).toEqual([]);
  });

  test("is chosen by what is installed, and nothing else is run", async () => {
    const { ask, write, dir } = mocked({ "a.ts": "one", "a.py": "two", "a.go": "" });
    write("bin/docker", '#!/bin/sh\necho >"$0.ran"\n', 0o755);
    write("bin/pyright-langserver", "#!/bin/sh\nexit 1\n", 0o755);
    vi.stubEnv("PATH", join(dir, "bin"));
    expect(await ask("hover", { ...AT, file: "a.go" })).toMatch(/^ERROR Go needs gopls.*Install: go install/);
    expect(await ask("servers", {})).toMatch(/Missing:.*typescript-language-server typescript@5/s);

    write("node_modules/.bin/tsc", MOCK, 0o755);
    write("node_modules/typescript/package.json", '{"version": "7.1.2"}');
    expect(await ask("hover", { ...AT, file: "a.ts" })).toBe("one indexed=false");
    write(".venv/bin/ty", MOCK, 0o755);
    expect(await ask("hover", { ...AT, file: "a.py" })).toBe("two indexed=false");
    vi.stubEnv("OMC_PYTHON_LSP", "basedpyright");
    expect(await ask("hover", { ...AT, file: "a.py" })).toMatch(/^ERROR Python needs basedpyright-langserver,/);
    expect(existsSync(join(dir, "bin/docker.ran"))).toBe(false);
  });
});
