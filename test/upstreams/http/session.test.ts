import { describe, expect, test } from "vitest";
import { startHost } from "../../support/host.ts";
import { mockHttp } from "../../support/mock-http.ts";
import { sandbox } from "../../support/sandbox.ts";
import { echo, loggedIn } from "../auth/oauth-setup.ts";

test("a redirect that begins in mid-session is followed within the origin alone", async () => {
  let location = "";
  const intercept = ({ url }, response) => location && url === "/mcp" && response.writeHead(307, { location }).end();
  const [server, elsewhere, box] = [await mockHttp({ intercept }), await mockHttp(), sandbox()];
  box.configure({ remote: { upstream: { url: server.url, headers: { "X-Api-Key": "k" } } } });
  const host = await startHost(box);
  expect(await echo(host)).toBe("{}");
  location = "/moved";
  expect(await echo(host)).toBe("{}");
  expect(server.calls().filter(({ url }) => url === "/moved")).toHaveLength(1);
  location = "";
  expect(await echo(host)).toBe("{}");
  location = elsewhere.url;
  expect(await echo(host)).toContain(`a redirect to ${elsewhere.url}.`);
  expect(elsewhere.requests).toEqual([]);
});

test("the server's own stream comes back once a refused token is replaced", async () => {
  const { box, oauth } = await loggedIn();
  const host = await startHost(box);
  await echo(host);
  const session = [...oauth.server.sessions.values()].at(-1);
  const gets = () => oauth.server.requests.filter(({ verb }) => verb === "GET").length;
  await expect.poll(() => session.stream).toBeDefined();
  const before = gets();
  oauth.expire();
  session.stream.end();
  session.stream = undefined;
  await expect.poll(gets).toBeGreaterThan(before);
  await echo(host);
  await expect.poll(() => session.stream !== undefined).toBe(true);
});

test.each([404, 500])(
  "the lists are read from a new session after a %i on the server's own stream",
  async (lostStatus) => {
    const [server, box] = [await mockHttp({ lostStatus }), sandbox()];
    box.configure({ remote: { upstream: { url: server.url } } });
    await echo(await startHost(box));
    const latest = () => [...server.sessions.values()].at(-1);
    await expect.poll(() => latest().stream).toBeDefined();
    const { stream } = latest();
    server.sessions.clear();
    stream.end();
    await expect.poll(() => latest()?.stream).toBeDefined();
    const listedIn = () => server.requests.findLast(({ method }) => method === "tools/list").headers["mcp-session-id"];
    await expect.poll(listedIn).toBe(latest().id);
  },
);

describe("once the server's own stream is back", () => {
  const uri = "test://note";

  async function subscribed(intercept = undefined, lostStatus = 404) {
    const [server, box] = [await mockHttp({ resources: [{ name: "note", uri }], intercept, lostStatus }), sandbox()];
    box.configure({ remote: { upstream: { url: server.url } } });
    const host = await startHost(box);
    await host.result("resources/subscribe", { uri });
    const latest = () => [...server.sessions.values()].at(-1);
    await expect.poll(() => latest().stream).toBeDefined();
    const updates = () => host.heard("notifications/resources/updated");
    const count = (method) => server.requests.filter((each) => each.method === method).length;
    return { server, latest, updates, count };
  }

  test("a subscriber is told to read again, and the lists are read again", async () => {
    const { latest, updates, count } = await subscribed();
    const before = count("tools/list");
    latest().stream.end();
    await expect.poll(updates).toContainEqual({ uri });
    await expect.poll(() => count("tools/list")).toBeGreaterThan(before);
  });

  test.each([404, 500])("in a new session after a %i, a subscriber hears on without making a call", async (status) => {
    const { server, latest, updates } = await subscribed(undefined, status);
    const { stream } = latest();
    server.sessions.clear();
    stream.end();
    await expect.poll(updates).toContainEqual({ uri });
    expect(server.requests.findLast(({ method }) => method === "resources/subscribe").headers).toMatchObject({
      "mcp-session-id": latest().id,
    });
  });

  test("without the events that the server has forgotten, a subscriber is told too", async () => {
    const { latest, updates } = await subscribed(
      ({ headers }, response) => headers["last-event-id"] && response.writeHead(400).end(),
    );
    latest().stream.end("id: 1\n\n");
    await expect.poll(updates).toContainEqual({ uri });
    expect(latest().stream.writableEnded).toBe(false);
  });
});
