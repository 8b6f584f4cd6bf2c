// The mock provider revokes a login when a refresh token is used twice, so a call that works shows that none was.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { certificate, lacksOpenssl } from "../../support/certificate.ts";
import { run, startHost } from "../../support/host.ts";
import { BROWSER } from "../../support/mock-oauth.ts";
import { skipUnlessLinux } from "../../support/platform.ts";
import { FACADE, ROOT } from "../../support/sandbox.ts";
import { echo, loggedIn, withOAuth } from "./oauth-setup.ts";

function failingDisk(box) {
  const env = {
    FAULTS: join(box.dir, "faults"),
    NODE_OPTIONS: `--require "${join(ROOT, "test/support/failing-disk.cjs").replaceAll("\\", "/")}"`,
  };
  return { env, fail: (faults) => void box.write("faults", faults), mend: () => rmSync(env.FAULTS) };
}

const preloading = (box, code) => ({ NODE_OPTIONS: `--require ${JSON.stringify(box.write("preload.cjs", code))}` });

/** Resolves, once the token endpoint has been asked, to a function that lets it answer. */
const heldAnswer = (oauth) =>
  new Promise<() => void>((asked) => {
    oauth.intercept = ({ path }) => {
      if (path !== "/token") return false;
      oauth.intercept = undefined;
      return new Promise<void>((answer) => asked(answer));
    };
  });

/** The process that a gateway of this test has started for its refresh. */
const refresher = (file) => JSON.parse(readFileSync(file, "utf8")).claim.pid;

test.each(["rename", "full", "lock", "full lock rename"])(
  "three windows refresh once in spite of: %s",
  async (faults) => {
    const { box, oauth } = await loggedIn();
    const { env, fail } = failingDisk(box);
    const hosts = await Promise.all([1, 2, 3].map(() => startHost(box, { env })));
    fail(faults);
    for (const round of [1, 2]) {
      oauth.expire();
      expect(await Promise.all(hosts.map(echo))).toEqual(["{}", "{}", "{}"]);
      expect(oauth.refreshes()).toHaveLength(round);
    }
    for (const { child } of hosts) child.kill("SIGKILL");
    oauth.expire();
    expect(await echo(await startHost(box))).toBe("{}");
  },
);

test("a refresh token is not spent while its answer could not be saved", async () => {
  const { box, oauth } = await loggedIn();
  const { env, fail, mend } = failingDisk(box);
  const host = await startHost(box, { env });
  fail("write");
  oauth.expire();
  expect(await echo(host)).toMatch(/could not be saved \(EIO.*The login is kept/);
  expect(oauth.refreshes()).toEqual([]);
  mend();
  expect(await echo(host)).toBe("{}");
});

test.each(["stays", "is closed", "is killed"])(
  "tokens wait in memory for the disk, while their window %s",
  async (window) => {
    const { box, oauth } = await loggedIn();
    const { env, fail, mend } = failingDisk(box);
    const [first, second] = [await startHost(box, { env }), await startHost(box)];
    oauth.expire();
    oauth.intercept = () => fail("write");
    expect([await echo(first), await echo(first)]).toEqual(["{}", "{}"]);
    oauth.intercept = undefined;
    if (window === "is closed") {
      first.child.kill();
      await expect.poll(() => oauth.server.requests.at(-1).verb).toBe("DELETE");
    }
    if (window === "is killed") {
      first.child.kill("SIGKILL");
      await first.exited;
    }
    const before = oauth.server.requests.length;
    const waiting = echo(second);
    await expect.poll(() => oauth.server.requests.length).toBeGreaterThan(before);
    mend();
    expect(await waiting).toBe("{}");
    expect(oauth.refreshes()).toHaveLength(1);
  },
);

test.skipIf(process.platform === "win32")("a paused refresh that has lost its lock is not made twice", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const [paused, other] = [await startHost(box), await startHost(box)];
  const lock = `${tokenFiles()[0]}.lock`;
  oauth.expire();
  const asked = heldAnswer(oauth);
  const first = echo(paused);
  const answer = await asked;
  const pid = refresher(tokenFiles()[0]);
  process.kill(pid, "SIGSTOP");
  answer();
  rmSync(lock, { recursive: true });
  const second = echo(other);
  try {
    await expect.poll(() => existsSync(lock)).toBe(true);
  } finally {
    process.kill(pid, "SIGCONT");
  }
  expect([await first, await second]).toEqual(["{}", "{}"]);
  expect(oauth.refreshes()).toHaveLength(1);
});

test("the claim of a refresh that was killed holds nobody up", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const [killed, lock] = [await startHost(box), `${tokenFiles()[0]}.lock`];
  oauth.expire();
  const asked = heldAnswer(oauth);
  void echo(killed);
  await asked;
  killed.child.kill("SIGKILL");
  await killed.exited;
  process.kill(refresher(tokenFiles()[0]), "SIGKILL");
  rmSync(lock, { recursive: true });
  expect(await echo(await startHost(box))).toBe("{}");
});

test("nor does a claim whose process id has been given out again", async () => {
  skipUnlessLinux("only /proc tells when a process started");
  const { box, oauth, tokenFiles } = await loggedIn();
  const [file] = tokenFiles();
  const claim = { pid: process.pid, started: "1" };
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), claim }));
  oauth.expire();
  expect(await echo(await startHost(box))).toBe("{}");
});

test.each([
  ["before a power cut", 60_000, 30],
  ["a process that was killed long ago", 3_600_000, 86_400],
])("nor does a claim from %s, where only its time tells", async (_, ageMs, uptime) => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const [file] = tokenFiles();
  const claim = { pid: process.pid, at: Date.now() - ageMs };
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), claim }));
  const env = preloading(
    box,
    `const fs = require("node:fs"), read = fs.readFileSync;
    require("node:os").uptime = () => ${uptime};
    fs.readFileSync = (file, ...rest) => read(/^.proc.\\d+.stat$/.test(file) ? "/no/proc" : file, ...rest);`,
  );
  oauth.expire();
  expect(await echo(await startHost(box, { env }))).toBe("{}");
});

test("an answer that comes after the caller has given up is saved", async () => {
  const { box, oauth, tokenFiles } = await loggedIn();
  // Once the file is there, a limit of 30 s, which runs in ten steps, ends within 0.3 s.
  const hurry = join(box.dir, "hurry");
  const env = preloading(
    box,
    `const real = setTimeout, isHurried = () => require("node:fs").existsSync(${JSON.stringify(hurry)});
    globalThis.setTimeout = (run, ms, ...rest) => {
      if (ms !== 3000) return real(run, ms, ...rest);
      const timer = real(() => (isHurried() ? run(...rest) : timer.refresh()), 30);
      return timer;
    };`,
  );
  const host = await startHost(box, { env });
  await echo(host);
  oauth.expire();
  const asked = heldAnswer(oauth);
  void echo(host);
  const answer = await asked;
  writeFileSync(hurry, "");
  expect(await echo(host)).toContain("The refresh goes on");
  // By the end of this call, the request itself is older than the limit too.
  expect(await echo(host)).toContain("The refresh goes on");
  host.child.kill("SIGKILL");
  answer();
  await expect.poll(() => readFileSync(tokenFiles()[0], "utf8")).not.toContain("claim");
  expect(await echo(await startHost(box))).toBe("{}");
  expect(oauth.refreshes()).toHaveLength(1);
});

test("a refresh whose connection breaks is sent again at once", async () => {
  const { box, oauth } = await loggedIn();
  const host = await startHost(box);
  oauth.expire();
  oauth.intercept = (_, response) => oauth.refreshes().length === 1 && response.destroy();
  expect(await echo(host)).toBe("{}");
});

test.each(["login", "logout"])("a late refresh does not undo a %s", async (command) => {
  const { box, oauth, tokenFiles } = await loggedIn();
  const [host, [file]] = [await startHost(box), tokenFiles()];
  const content = () => existsSync(file) && readFileSync(file, "utf8");
  oauth.expire();
  const asked = heldAnswer(oauth);
  const call = echo(host);
  const answer = await asked;
  rmSync(`${file}.lock`, { recursive: true });
  expect((await run(box, [command, "remote"], { env: { BROWSER } })).status).toBe(0);
  const after = content();
  answer();
  await call;
  await host.close();
  expect(content()).toBe(after);
});

test("a gateway refreshes by itself if it cannot start a process", async () => {
  const { box, oauth } = await loggedIn();
  const host = await startHost(box, { env: preloading(box, "if (/refresh/.test(process.argv[1])) process.exit(1);") });
  oauth.expire();
  expect(await echo(host)).toBe("{}");
});

test.skipIf(lacksOpenssl).each(["variable", "preload"])(
  "a refresh trusts the authority that a %s adds",
  async (way) => {
    const metadata = {};
    const { box, oauth, login } = await withOAuth({ metadata });
    const { key, cert } = certificate(box);
    const secure = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) =>
      oauth.listener.emit("request", request, response),
    );
    await once(secure.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void secure.close());
    metadata.token_endpoint = `https://127.0.0.1:${secure.address().port}/token`;
    const env = { NODE_EXTRA_CA_CERTS: cert };
    expect((await login([], env)).status).toBe(0);
    const ca = JSON.stringify(readFileSync(cert, "utf8"));
    const preload = box.write("trust.cjs", `require("node:https").globalAgent.options.ca = ${ca};`);
    const host = await startHost(box, way === "variable" ? { env } : { nodeArgs: ["--require", preload] });
    oauth.expire();
    expect(await echo(host)).toBe("{}");
    expect(oauth.refreshes()).toHaveLength(1);
  },
);

test("a gateway that is stopped waits for a slow provider", async () => {
  const { box, oauth } = await loggedIn();
  const host = await startHost(box);
  oauth.expire();
  const asked = heldAnswer(oauth);
  void echo(host);
  const answer = await asked;
  host.child.kill();
  // The provider is slower than all the time that stopping otherwise takes.
  setTimeout(answer, 3200);
  await host.exited;
  expect(await echo(await startHost(box))).toBe("{}");
  expect(oauth.refreshes()).toHaveLength(1);
});

test.each(["lock", "rename"])("a first login is stored in spite of: %s", async (fault) => {
  const { box, login } = await withOAuth();
  const { env, fail } = failingDisk(box);
  fail(fault);
  expect((await login([], env)).status).toBe(0);
});

test("a full disk stops a login before the browser, and is waited for after it", async () => {
  const { box, oauth, login } = await withOAuth();
  const { env, fail, mend } = failingDisk(box);
  fail("full");
  expect(await login([], env)).toMatchObject({ status: 1, stderr: expect.stringContaining("ENOSPC") });
  expect(oauth.requests).toEqual([]);
  mend();
  oauth.intercept = ({ path }) => path === "/token" && fail("full");
  const child = spawn(process.execPath, [FACADE, "login", "remote"], { env: { ...box.env, ...env, BROWSER } });
  onTestFinished(() => void child.kill());
  child.stderr.on("data", (chunk) => chunk.includes("cannot be saved") && mend());
  expect(await once(child, "exit")).toEqual([0, null]);
});

test.skipIf(process.platform === "win32")("a login that is interrupted saves the tokens on their way", async () => {
  const { box, oauth } = await withOAuth();
  const asked = heldAnswer(oauth);
  const child = spawn(process.execPath, [FACADE, "login", "remote"], { env: { ...box.env, BROWSER } });
  const answer = await asked;
  child.kill("SIGINT");
  answer();
  expect(await once(child, "exit")).toEqual([130, null]);
  expect(await echo(await startHost(box))).toBe("{}");
});
