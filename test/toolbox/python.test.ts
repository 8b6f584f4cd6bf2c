import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Output } from "../../src/toolbox/python/output.ts";
import { startHost, textOf } from "../support/host.ts";
import { isRunning, sandbox } from "../support/sandbox.ts";

const SPIN = "open('started', 'w').close()\nwhile True: pass";
const DEAF = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n";

async function python(box = sandbox(), options = {}) {
  const host = await startHost(box, options);
  const act = async (action, args) => {
    const result = await host.call("t__python_repl", { action, researchSessionID: "s", ...args });
    return `${result.isError ? "FAILED " : ""}${textOf(result)}`;
  };
  const run = (code, args) => act("execute", { code, ...args });
  const started = () => expect.poll(() => existsSync(join(box.dir, "started"))).toBe(true);
  const pid = async () => Number(/value:\n(\d+)/.exec(await run("import os; os.getpid()"))[1]);
  const whole = async (offset = 0) => {
    const [page, next] = (await act("get_output", { offset })).split(/\n\[There are .* offset (\d+)\.\]$/);
    return next ? page + (await whole(Number(next))) : page;
  };
  return { box, host, act, run, started, pid, whole };
}

describe.skipIf(process.platform === "win32")("python_repl", () => {
  it("keeps variables, imports, opens files and shows a final expression", async () => {
    const { box, act, run } = await python();
    const first = await run("import math\nx = 16\nprint('[STAT:n] 한😀')", { executionLabel: "set up" });
    expect(first).toMatch(/^Execution 1 \(set up\) finished.*memory \d+ MB\)\n\nstdout:\n.*한😀\n\nmarkers:\nSTAT:n$/);
    expect(await run("f = open('out', 'w'); f.write('kept')\nmath.sqrt(x)")).toMatch(/^Execution 2.*value:\n4.0$/s);
    expect(await act("get_state")).toContain("Variables: math, x, f");
    expect(await run("x", { researchSessionID: "other" })).toMatch(/^FAILED .*NameError/s);
    await act("reset");
    expect(readFileSync(join(box.dir, "out"), "utf8")).toBe("kept");
    expect(await run("x")).toMatch(/^FAILED Execution 1 .*NameError/s);
  });

  it("reports errors with the code's own lines, and survives them", async () => {
    const { act, run } = await python();
    const failed = await run("x = 1\ndef f(): return 1 / 0\nf()");
    expect(failed).toMatch(/^FAILED .*"<execution 1>", line 2, in f\n.*1 \/ 0.*ZeroDivisionError/s);
    expect(failed).not.toContain("<string>");
    expect(await run("def (")).toMatch(/^FAILED .*SyntaxError/s);
    expect(await run("import sys; sys.exit(3)")).toMatch(/^FAILED .*SystemExit: 3/s);
    expect(await act("execute")).toMatch(/^FAILED .*needs code/);
    expect(await run("x")).toMatch(/value:\n1$/);
  });

  it("is not upset by raw writes, commands, input, forks or closed streams", async () => {
    const { run } = await python();
    const code = `import os, sys\nprint('a')\nos.write(1, b'{"b"\\xff')\nos.system('cat; echo c; echo d >&2')\nNone`;
    expect(await run(code)).toMatch(/stdout:\na\n\{"b"\uFFFDc\n\nstderr:\nd$/);
    expect(await run("input('name? ')")).toMatch(/^FAILED .*name\? .*EOFError/s);
    expect(await run("if os.fork(): os.wait()")).toMatch(/^Execution 3 finished/);
    expect(await run("import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A())))")).toContain("__main__.A");
    expect(await run("sys.stdout.close(); os.close(2); 7")).toMatch(/^Execution 5 finished.*value:\n7$/s);
  });

  it("keeps both ends of a flood, and says how much is missing", async () => {
    const { run, whole } = await python();
    await run("print('first' + 'x' * 20_000_000 + 'last')\n'y' * 1_000_000");
    const text = await whole();
    expect(text).toMatch(/stdout:\nfirstx+\n\[18951434 bytes left out\]\nx+last\n.*characters left out/s);
    expect(text.length).toBeLessThan(1_100_000);
  });

  it("keeps an output of up to 1 MiB whole, and shows a page of it with the error at its end", async () => {
    const { run, whole } = await python();
    const first = await run("print('x' * (2 ** 20 - 1))\n1 / 0");
    expect(first).toMatch(/"get_output" with offset \d+.*ZeroDivisionError/s);
    expect(first.length).toBeLessThan(25_000);
    expect(await whole()).toContain(`stdout:\n${"x".repeat(2 ** 20 - 1)}`);
  });

  it("keeps the rest of a long result after a crash", async () => {
    const { act, run, whole } = await python();
    expect(await run("import os; print('x' * 30_000 + 'middle' + 'x' * 30_000); os._exit(7)")).not.toContain("middle");
    expect(await whole()).toContain("middle");
    expect(await act("get_state")).toContain("variables are lost");
  });

  it.each([
    [1, "while True: pass"],
    [200, "import time; time.sleep(600)"],
    [200, "import subprocess; subprocess.run(['sleep', '600'])"],
    [200, "while True: print('x' * 1000)"],
  ])("fires a time-out of %i ms on %s, and keeps variables", async (executionTimeout, code) => {
    const { run } = await python();
    await run("x = 5");
    expect(await run(code, { executionTimeout })).toMatch(/^FAILED Execution 2 timed out.*Variables are kept/);
    expect(await run("x")).toMatch(/^Execution 3 finished[^\n]*\n\nvalue:\n5$/);
  });

  it("answers interrupt and get_state while code runs, and queues other code in order", async () => {
    const { act, run, started } = await python();
    const spinning = run(`x = [0]\n${SPIN}`);
    await started();
    const queued = [run("x.append(1)"), run("x")];
    expect(await run("x.append('late')", { queueTimeout: 10 })).toMatch(/^FAILED The code did not run/);
    expect(await act("get_state")).toMatch(/^Running execution 1/);
    expect(await act("interrupt")).toBe("Execution 1 was interrupted. Variables are kept.");
    expect(await spinning).toMatch(/^FAILED .*KeyboardInterrupt/s);
    expect(await queued[1]).toMatch(/\[0, 1\]$/);
    expect(await act("interrupt")).toBe("No code is running.");
  });

  it("interrupts code that was sent in the same breath, and code whose call is cancelled", async () => {
    const { host, act, run, started } = await python();
    await act("get_state");
    const [result] = await Promise.all([run("while True: pass"), act("interrupt")]);
    expect(result).toMatch(/^FAILED Execution 1 was interrupted/);
    const args = { action: "execute", researchSessionID: "s", code: `x = 5\n${SPIN}` };
    host.request("tools/call", { name: "t__python_repl", arguments: args }, "spin");
    await started();
    host.send({ method: "notifications/cancelled", params: { requestId: "spin" } });
    expect(await run("x")).toMatch(/value:\n5$/);
  });

  it("kills code that ignores the interrupt, says so, and reports progress meanwhile", async () => {
    const box = sandbox();
    box.configure({ t: { upstream: { builtin: "toolbox" }, callTimeoutMs: 2500 } });
    const { act, run, pid, started } = await python(box);
    const first = await pid();
    const running = run(`${DEAF}print('so far')\n${SPIN}`);
    await started();
    await act("interrupt");
    expect(await running).toMatch(
      /^FAILED .*interrupted.*ignored the interrupt.*was killed.*variables are lost.*so far$/s,
    );
    expect(isRunning(first)).toBe(false);
    expect(await run("1")).toMatch(/^Execution 1 finished/);
  });

  it("reports a crash, during a call or between two, and starts anew", async () => {
    const { act, run, pid } = await python();
    expect(await run("import os; print('bye'); os._exit(7)")).toMatch(/^FAILED .*exited with code 7.*stdout:\nbye$/s);
    process.kill(await pid(), "SIGKILL");
    await expect.poll(() => act("get_state")).toContain("variables are lost");
    expect(await run("1")).toMatch(/^Python was killed by SIGKILL.*new process.\n\nExecution 1 finished/);
  });

  it("resets a busy session without waiting for its code", async () => {
    const { act, run, started, pid } = await python();
    const first = await pid();
    const calls = [run(SPIN), run("1")];
    await started();
    await act("reset");
    expect(await calls[0]).toMatch(/^FAILED .*stopped by a reset.*variables are lost/);
    expect(await calls[1]).toMatch(/^FAILED The code did not run/);
    expect(isRunning(first)).toBe(false);
  });

  it.each(["close", "SIGKILL"])("leaves no busy Python behind after the gateway's %s", async (how) => {
    const { host, run, started, pid } = await python();
    const first = await pid();
    void run(DEAF + SPIN).catch(() => {});
    await started();
    if (how === "close") await host.close();
    else host.child.kill(how);
    await expect.poll(() => isRunning(first)).toBe(false);
  });

  it("refuses a session past the limit, and drops none", async () => {
    const { act, run } = await python();
    await Promise.all(Array.from({ length: 16 }, (_, n) => run(`x = ${n}`, { researchSessionID: `s${n}` })));
    expect(await run("1")).toMatch(/^FAILED 16 sessions are open.*s15/);
    await act("reset", { researchSessionID: "s3" });
    expect(await run("1")).toMatch(/^Execution 1 finished/);
    expect(await run("x", { researchSessionID: "s0" })).toMatch(/value:\n0$/);
  });

  it("uses the .venv and modules of projectDir, whatever they are named", async () => {
    const { box, run } = await python();
    box.write("app/token.py", "raise Exception('shadowed')");
    box.write("app/own.py", "value = 9");
    execFileSync("python3", ["-m", "venv", "--without-pip", join(box.dir, "app/.venv")]);
    expect(await run("1", { projectDir: "gone" })).toMatch(/^FAILED .*gone does not exist/);
    expect(await run("import own, sys; own.value, sys.prefix", { projectDir: "app" })).toMatch(/\(9, '.*app\/.venv'\)/);
    expect(await run("1", { projectDir: "." })).toMatch(/^FAILED Session "s" runs in .*app/);
  });

  it("says so when there is no Python", async () => {
    const { run } = await python(sandbox(), { env: { PATH: sandbox().dir } });
    expect(await run("1")).toMatch(/^FAILED Python was not found/);
  });
});

it("finds each output between its marks, however the stream is cut", () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "<", "<ma", "é", "😀", "\n") }));
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), (sent, size) => {
      const taken = [];
      const output = new Output("<mark>", () => taken.push(output.take()));
      const bytes = Buffer.from(sent.map((text) => `${text}<mark>`).join(""));
      for (let at = 0; at < bytes.length; at += size) output.push(bytes.subarray(at, at + size));
      expect(taken).toEqual(sent);
    }),
  );
});
