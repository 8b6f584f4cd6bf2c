import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { run, startHost } from "../support/host.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { sandbox, tool } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

vi.setConfig({ testTimeout: 240_000 });

async function setUp(box = sandbox()) {
  const mock = box.mock();
  const pins = join(box.home, "pins");
  const folders = () => (existsSync(pins) ? readdirSync(pins) : []).filter((name) => name.includes("~"));
  return {
    box,
    mock,
    registry: await npmRegistry(box),
    npx: (words, ...args) => ({ command: words[0], args: [...words.slice(1), mock.upstream.args[1], ...args] }),
    installed: () => folders().map((name) => name.replace(/-\w+~.*/, "")),
    folderOf: (version) =>
      join(
        pins,
        folders().find((name) => name.includes(version)),
      ),
    config: () => JSON.parse(readFileSync(join(box.home, "facade.servers.json"), "utf8")),
    lastStart: async (name) => JSON.parse((await run(box, ["logs", name])).stdout.trim().split("\n").at(-1)),
  };
}

const started = (host, name) =>
  expect(host.call(`${name}__echo`, { text: "hi" })).resolves.not.toHaveProperty("isError", true);

test("a pinned server starts offline as the gateway's own child, with its arguments as written", async () => {
  const { box, registry, npx, config, lastStart } = await setUp();
  registry.publish("@scope/several", "1.0.0", { bin: { other: "other.mjs", several: "several.mjs" } });
  const odd = ["$(touch x); `y`", "--prefix=/", "-p"];
  const servers = {
    plain: { upstream: npx(["npx", "-y", "@scope/several"], ...odd) },
    named: { upstream: npx(["cmd", "/c", "npx", "-p", "@scope/several@1.0.0", "other"]) },
    missing: { upstream: npx(["bunx", "absent"]) },
  };
  box.configure(servers);
  const { status, stdout, stderr } = await run(box, ["pin"]);
  expect(stdout).toMatch(/plain: pinned to 1.0.0\nnamed: pinned to 1.0.0\nmissing: left as it was: npm .*404/s);
  expect([status, stderr]).toEqual([1, "Installing @scope/several@1.0.0\n"]);
  const pin = "1.0.0";
  expect(config()).toEqual({ ...servers, plain: { ...servers.plain, pin }, named: { ...servers.named, pin } });

  registry.close();
  const host = await startHost(box, { args: ["--only", "plain,named"] });
  await Promise.all([started(host, "plain"), started(host, "named")]);
  await host.close();
  expect(await lastStart("plain")).toEqual({ ran: "several.mjs@1.0.0", parent: host.child.pid, args: odd });
  expect((await lastStart("named")).ran).toBe("other.mjs@1.0.0");
});

test("windows that race for a pin that is not installed, in the broker or not, install it once", async () => {
  const { box, registry, npx, installed, mock } = await setUp(sharingSandbox().box);
  registry.publish("pkg", "1.0.0");
  registry.publish("pkg", "2.0.0");
  const entry = { upstream: npx(["npx", "-y", "pkg"]), pin: "1.0.0", startTimeoutMs: 200_000 };
  box.configure({ own: entry, common: { ...entry, share: "user" }, absent: { ...entry, pin: "3.0.0" } });
  const hosts = await Promise.all([1, 2].map(() => startHost(box, { args: ["--only", "own,common"] })));
  await Promise.all(hosts.flatMap((host) => [started(host, "own"), started(host, "common")]));
  expect(mock.pids()).toHaveLength(3);
  expect(registry.requests.filter((path) => path.endsWith(".tgz"))).toEqual(["0.tgz"]);
  expect(hosts.map(({ stderr }) => stderr).join()).toContain("installing pkg@1.0.0");
  await Promise.all(hosts.map((host) => host.close()));

  const { stdout, stderr } = await run(box, ["call", "absent__echo"]);
  expect(stdout + stderr).toMatch(/pkg@3.0.0 could not be installed.*No matching version/s);
  expect(installed()).toEqual(["pkg@1.0.0"]);
});

test("update moves an open window on, and a version goes only when nothing uses it", async () => {
  const { box, registry, npx, installed, folderOf, lastStart } = await setUp();
  registry.publish("pkg", "1.0.0");
  const entry = { upstream: npx(["pnpm", "dlx", "pkg@^1"]), pin: "1.0.0", startTimeoutMs: 200_000 };
  box.configure({ a: entry });
  const host = await startHost(box);
  await started(host, "a");
  registry.publish("pkg", "1.1.0");
  registry.publish("pkg", "2.0.0");
  expect((await run(box, ["status"])).stdout).toContain(
    'Its pin, 1.0.0, is old. "mcp-facade update" moves it to 1.1.0',
  );
  expect((await run(box, ["update"])).stdout).toBe("a: updated from 1.0.0 to 1.1.0\n");
  expect(installed()).toEqual(["pkg@1.0.0", "pkg@1.1.0"]);
  await started(host, "a");
  await host.close();
  expect((await lastStart("a")).ran).toBe("main.mjs@1.1.0");

  const other = box.write("other.json", { b: entry });
  expect((await run(box, ["pin", "--config", other])).stdout).toBe("b: stays at 1.0.0\n");
  const data = join(folderOf("1.1.0"), "node_modules/pkg/data.json");
  writeFileSync(data, "{}");
  expect((await run(box, ["unpin"])).stdout).toContain(`its server wrote ${data}`);
  expect(installed()).toEqual(["pkg@1.0.0", "pkg@1.1.0"]);
  await run(box, ["unpin", "--config", other]);
  expect(installed()).toEqual(["pkg@1.1.0"]);
});

test("update shows how the tools differ, even if the old version never ran, and doctor reports that until it is reviewed", async () => {
  const { box, registry, npx } = await setUp();
  const saying = (description) => ({ mock: box.mock({ tools: [tool("add", { description })] }) });
  registry.publish("pkg", "1.0.0", saying("Adds."));
  box.configure({ a: { upstream: npx(["npx", "pkg"]) } });
  await run(box, ["pin"]);
  registry.publish("pkg", "1.1.0", saying("Adds.\u200b"));
  expect((await run(box, ["update"])).stdout).toMatch(/to 1.1.0\na: add \(changed\)\n {2}-Adds.\n {2}\+Adds.\S*200b/i);
  expect((await run(box, ["doctor"])).stdout).toContain("its tools have changed (1 change)");
  await run(box, ["review", "--yes"]);
  registry.publish("pkg", "1.2.0", saying("Sums."));
  const [moved] = JSON.parse((await run(box, ["update", "--yes", "--json"])).stdout).servers;
  expect(moved).toMatchObject({ pin: "1.2.0", accepted: true, changes: [{ after: { description: "Sums." } }] });
  expect((await run(box, ["doctor"])).stdout).not.toContain("its tools have changed");
});

test("a project's entry stays trusted when the user pins it, and not when a teammate moves the pin", async () => {
  const { box, registry, npx } = await setUp();
  registry.publish("pkg", "1.0.0");
  box.configure({});
  const upstream = npx(["npx", "pkg@1.0.0"]);
  box.write("project/.git/HEAD", "");
  box.write("project/.mcp-facade.json", { a: { upstream } });
  const inProject = (...args) => run(box, args, { cwd: join(box.dir, "project") });
  expect((await inProject("pin", "a")).stderr).toContain("not trusted");
  await inProject("trust", "--yes");
  expect((await inProject("pin")).stdout).toBe("a: pinned to 1.0.0\n");
  expect((await inProject("status")).stdout).toMatch(/^a +ready/m);
  box.write("project/.mcp-facade.json", { a: { upstream, pin: "1.0.1" } });
  expect((await inProject("status")).stdout).toMatch(/^a +untrusted/m);
  await inProject("trust", "--yes");
  expect((await inProject("status")).stdout).toContain('asks for 1.0.0, but its "pin" is 1.0.1');
});

test("a server is not pinned where that would change its data, its package or which scripts run", async () => {
  const { box, registry, npx, installed } = await setUp();
  const mark = join(box.dir, "ran");
  registry.publish("scripted", "1.0.0", { scripts: { postinstall: `touch ${mark}` } });
  box.write("node_modules/.bin/local", "");
  box.configure({
    memory: { upstream: npx(["npx", "-y", "@modelcontextprotocol/server-memory"]) },
    local: { upstream: npx(["npx", "local"]) },
    scripted: { upstream: npx(["bunx", "scripted@1.0.0"]) },
  });
  const { stdout } = await run(box, ["pin"]);
  expect(stdout).toMatch(/MEMORY_FILE_PATH.*\n.*the copy in.*\n.*needs install scripts/);
  expect([installed(), existsSync(mark)]).toEqual([[], false]);
});
