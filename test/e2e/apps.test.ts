import { describe, expect, test } from "vitest";
import { APPS, ERAS, extensionServer } from "../support/extensions.ts";
import { run, startHost, textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";
import { sharingSandbox } from "../support/sharing.ts";

const VIEW = "ui://board/view.html";
const uiOf = async (host) =>
  Object.fromEntries((await host.result("tools/list")).tools.map(({ name, _meta }) => [name, _meta?.ui]));

function boards(box, modern, entries) {
  const entry = ([label, settings]) => [
    label,
    { upstream: extensionServer(box, { modern, label }).upstream, ...settings },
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

test("two servers' views at one URI both keep the scheme, and a call that could be either's is refused", async () => {
  const box = boards(sandbox(), false, { a: { used: ["show"] }, b: { used: ["show"] } });
  const host = await startHost(box, { capabilities: APPS });
  const ui = await uiOf(host);
  expect([ui.a__show.resourceUri, ui.b__show.resourceUri]).toEqual([VIEW, "ui://facade.b/board/view.html"]);
  for (const label of ["a", "b"]) {
    const uri = ui[`${label}__show`].resourceUri;
    expect((await host.result("resources/read", { uri })).contents).toMatchObject([{ uri, text: `<p>${label}</p>` }]);
  }
  await expect(host.tool("Refresh")).rejects.toThrow("a__Refresh or b__Refresh");

  const single = await startHost(box, { capabilities: APPS, args: ["--server", "b"] });
  expect((await uiOf(single)).show.visibility).toEqual(["model", "app"]);
  expect(textOf(await single.tool("Refresh"))).toBe("b with views");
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
