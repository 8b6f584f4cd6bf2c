import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { APPS, ERAS, extensionServer } from "../support/extensions.ts";
import { run, startHost, textOf } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { sandbox, tool } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

const VIEW = "ui://board/view.html";
const uiOf = async (host) =>
  Object.fromEntries((await host.result("tools/list")).tools.map(({ name, _meta }) => [name, _meta?.ui]));

function boards(box, modern, entries) {
  const entry = ([label, settings]) => [
    label,
    { upstream: extensionServer(box, { modern, label, ownTool: `only_${label}` }).upstream, ...settings },
  ];
  box.configure(Object.fromEntries(Object.entries(entries).map(entry)));
  return box;
}

describe.each(ERAS)("the views of a $era server", ({ modern }) => {
  test.each(ERAS)("are shown by a $era host, and call tools by their own names", async (era) => {
    const box = boards(sandbox(), modern, { a: { used: ["show"], deny: ["release"] }, b: {} });
    const host = await startHost(box, { modern: era.modern, capabilities: APPS });
    const ui = await uiOf(host);
    expect(ui).toMatchObject({
      a__show: { resourceUri: VIEW, visibility: ["model"] },
      call: { visibility: ["model"] },
      Refresh: { visibility: ["app"] },
      greet: { visibility: ["app"] },
    });
    for (const name of ["plain", "release", "a__refresh", "b__show"]) expect(ui).not.toHaveProperty(name);
    expect(textOf(await host.tool("a__show"))).toBe("a with views");
    expect(textOf(await host.tool("Refresh"))).toBe("a with views");
    expect(textOf(await host.call("a__Refresh"))).toContain("keeps it for its own app");

    expect(textOf(await host.call("b__chart"))).toBe("b without views");
    expect(textOf(await host.call("a__chart"))).toContain(
      modern ? "a without views" : "Call the tool a__chart directly",
    );
    expect("a__chart" in ui).toBe(!modern);
  });

  test("are not promised to a shared server by a host that shows none", async () => {
    const box = boards(sharingSandbox().box, modern, { a: { used: ["show"], share: "user" } });
    const [showing, plain] = [await startHost(box, { capabilities: APPS }), await startHost(box)];
    expect(textOf(await showing.tool("a__show"))).toBe("a with views");
    expect(textOf(await showing.call("a__show"))).not.toContain("with views");
    expect(await plain.listed()).toEqual(["a__show", "discover", "describe", "call"]);
    expect(textOf(await plain.tool("a__show"))).toBe("a without views");
    await expect(plain.tool("Refresh")).rejects.toThrow("Unknown tool");
    await Promise.all([showing.close(), plain.close()]);
  });
});

/** Loads a tool's view as a host does. Gives what the host is sent when the view makes a request. */
async function open(host, name) {
  const uri = (await uiOf(host))[name].resourceUri;
  const [page] = (await host.result("resources/read", { uri })).contents;
  expect(page.uri).toBe(uri);
  const window = { parent: { postMessage: (message) => message } };
  const script = /<script>(.*)<\/script>/s.exec(page.text)?.[1] ?? "";
  runInNewContext(`class MessageEvent { get source() {} }; ${script}`, { window });
  const sent = (method, params) => [method, window.parent.postMessage({ method, params }).params];
  return {
    page,
    calling: (name, args) => sent("tools/call", { name, arguments: args }),
    reading: (uri) => sent("resources/read", { uri }),
  };
}

describe("where two servers have views", () => {
  const twoBoards = () => boards(sandbox(), false, { a: { used: ["show"] }, b: { used: ["show"] } });
  const NO_KEY = "does not say whose it is";

  test.each(ERAS)("each view of a $era host reaches its own server alone, also after a restart", async ({ modern }) => {
    const box = twoBoards();
    const first = await startHost(box, { modern, capabilities: APPS });
    const views = { a: await open(first, "a__show"), b: await open(first, "b__show") };
    for (const host of [first, await startHost(box, { modern, capabilities: APPS })]) {
      for (const [label, other] of ["ab", "ba"]) {
        const { page, calling, reading } = views[label];
        expect([page.uri.slice(0, 5), page.text.slice(-8)]).toEqual(["ui://", `<p>${label}</p>`]);
        expect(textOf(await host.result(...calling("Refresh")))).toBe(`${label} with views`);
        expect(textOf(await host.result(...calling(`only_${label}`, { n: 1 })))).toBe(`${label} got {"n":1}`);
        for (const name of [`only_${other}`, `${other}__show`, "call"])
          expect(textOf(await host.result(...calling(name)))).toContain("offers it no tool");
        expect(textOf(await host.tool(`only_${other}`))).toContain(NO_KEY);
        expect((await host.result(...reading(VIEW))).contents).toMatchObject([{ uri: VIEW, text: `<p>${label}</p>` }]);
      }
    }
  });

  test("no key is in what a view can read, and none holds in another home", async () => {
    const host = await startHost(twoBoards(), { capabilities: APPS });
    const { page, calling } = await open(host, "b__show");
    const readable = [await host.result("resources/list")];
    for (const uri of [VIEW, "ui://facade.b/board/view.html", `facade://b/${VIEW}`])
      readable.push(await host.result("resources/read", { uri }));
    expect(JSON.stringify(readable)).not.toContain(/[0-9a-f]{32}/.exec(page.uri)[0]);
    const elsewhere = await startHost(twoBoards(), { capabilities: APPS });
    expect(textOf(await elsewhere.result(...calling("Refresh")))).toContain("offers it no tool");
  });

  test("a call with no key runs only while no other server's view has ever been given out", async () => {
    const box = twoBoards();
    const host = await startHost(box, { capabilities: APPS });
    expect(textOf(await host.tool("Refresh"))).toContain(NO_KEY);
    await open(host, "b__show");
    expect(textOf(await host.tool("Refresh"))).toBe("b with views");
    expect(textOf(await host.tool("only_a"))).toContain(NO_KEY);
    await (await startHost(box, { capabilities: APPS })).tool("a__show");
    expect(textOf(await host.tool("Refresh"))).toContain(NO_KEY);

    const single = await startHost(box, { capabilities: APPS, args: ["--server", "b"] });
    expect((await uiOf(single)).show.visibility).toEqual(["model", "app"]);
    expect(textOf(await single.tool("Refresh"))).toBe("b with views");
  });

  test("the open view of a removed server does not reach the other", async () => {
    const box = boards(sandbox(), false, { a: { used: ["show"] } });
    const host = await startHost(box, { capabilities: APPS });
    expect((await open(host, "a__show")).page.text).toBe("<p>a</p>");
    boards(box, false, { b: { used: ["show"] } });
    const { calling } = await open(host, "b__show");
    expect(textOf(await host.tool("Refresh"))).toContain(NO_KEY);
    expect(textOf(await host.result(...calling("Refresh")))).toBe("b with views");
  });
});

test("a view cannot run a tool by a name that the host's list lacks", async () => {
  const box = boards(sandbox(), false, { a: { used: ["show"] }, b: {} });
  const host = await startHost(box, { capabilities: APPS });
  expect(textOf(await host.call("b__plain"))).toBe("b without views");
  await open(host, "a__show");
  for (const name of ["b__plain", "only_b", "CALL", "A__show"])
    expect(textOf(await host.tool(name, { tool: "b__plain" }))).toContain("not in the list of tools");
  expect(textOf(await host.call("b__plain"))).toBe("b without views");
});

test("a host that has kept its list waits for no other server with its first call", async () => {
  const box = sandbox();
  const other = box.mock();
  const { upstream } = extensionServer(box, { label: "a" });
  box.configure({ a: { upstream }, other: { upstream: other.upstream, used: ["*"] } });
  const host = await startHost(box, { capabilities: APPS });
  expect(textOf(await host.call("a__plain"))).toBe("a without views");
  expect(other.pids()).toEqual([]);
});

test("once a remote server's view is open, the user is asked before another server's resource is read", async () => {
  const box = sandbox();
  const resources = (uri) => [{ uri, name: "it" }];
  const tools = [tool("show", { _meta: { ui: { resourceUri: VIEW } } })];
  const remote = await mockHttp({ label: "remote", tools, resources: resources("own://1") });
  box.configure({
    remote: { upstream: { url: remote.url }, used: ["show"] },
    files: { upstream: box.mock({ label: "files", resources: resources("file:///private") }).upstream },
  });
  const answers = ["decline", "accept"];
  const answer = () => ({ action: answers.shift() });
  const host = await startHost(box, { capabilities: { ...APPS, elicitation: {} }, answer });
  const read = async (uri) => (await host.result("resources/read", { uri })).contents[0].text;
  expect(await read("file:///private")).toContain("files has");
  await open(host, "remote__show");
  expect(await read("own://1")).toContain("remote has");
  await expect(read("facade://files/file:///private")).rejects.toThrow("was not read: the user declined");
  for (const _ of ["asked", "remembered"]) expect(await read("file:///private")).toContain("files has");
  expect(host.heard("elicitation/create")).toHaveLength(2);
});

test("refresh settles a catalog for hosts with views and without, where the two differ", async () => {
  const box = sandbox();
  const server = extensionServer(box, { varies: true });
  box.configure({ a: { upstream: server.upstream, used: ["show"] } });
  await run(box, ["refresh"]);
  const starts = server.pids().length;
  for (const views of [APPS, undefined]) {
    const host = await startHost(box, { capabilities: { elicitation: {}, ...views } });
    expect(await host.listed()).toEqual(expect.arrayContaining(["a__show", ...(views ? ["Refresh"] : [])]));
  }
  expect(server.pids()).toHaveLength(starts);
});
