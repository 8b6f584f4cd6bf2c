import { expect, test } from "vitest";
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
