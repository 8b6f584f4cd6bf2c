import { expect, test } from "vitest";
import { followRedirects } from "../../../src/upstreams/http/redirect.ts";
import { startHost } from "../../support/host.ts";
import { listen, mockHttp } from "../../support/mock-http.ts";
import { sandbox } from "../../support/sandbox.ts";
import { echo } from "../auth/oauth-setup.ts";

/** Where a request ends up when the first `times` answers are redirects, or else the error. */
async function outcome(method, from, statusCode, location, times = 1) {
  const send = async ({ url }) =>
    times-- > 0 ? { statusCode, headers: { location }, resume() {} } : { statusCode: 200, url: url.href };
  return followRedirects({ url: new URL(from), method, headers: {} }, send).then(
    ({ url }) => url,
    ({ message }) => message,
  );
}

test.each([
  ["POST", "https://a.test/x", 308, "/y", "https://a.test/y"],
  ["DELETE", "https://me:pw@a.test/x", 307, "y", "https://me:pw@a.test/y"],
  ["POST", "https://a.test/x", 307, "http://a.test/x/", "https://a.test/x/"],
  ["POST", "http://a.test/x", 307, "https://a.test/x", "https://a.test/x"],
  ["GET", "https://a.test/x", 302, "/y", "https://a.test/y"],
])("%s %s follows a %i to %s", async (method, from, status, location, end) => {
  expect(await outcome(method, from, status, location)).toBe(end);
});

test.each([
  ["POST", "https://a.test/x", 301, "/y?key=secret", "https://a.test/y"],
  ["GET", "https://a.test/x", 307, "https://b.test/x", "https://b.test/x"],
  ["GET", "https://a.test/x", 307, "https://a.test:8/x", "https://a.test:8/x"],
  ["GET", "http://a.test:8/x", 307, "https://a.test:8/x", "https://a.test:8/x"],
  ["POST", "https://a.test/x", 307, "https://me:pw@a.test/y", "https://a.test/y"],
])("%s %s refuses a %i to %s", async (method, from, status, location, shown) => {
  expect(await outcome(method, from, status, location)).toBe(
    `it answered HTTP ${status}, a redirect to ${shown}. If that is its new address, put it in the config.`,
  );
});

test("a loop and a missing address are errors", async () => {
  expect(await outcome("POST", "https://a.test/", 307, "/", 5)).toBe("https://a.test/");
  expect(await outcome("POST", "https://a.test/", 307, "/", 6)).toMatch(/more than 5 times/);
  expect(await outcome("POST", "https://a.test/", 307, undefined)).toMatch(/no new address/);
});

test.each(["sse", undefined])("an SSE server cannot have messages posted to another origin: %s", async (transport) => {
  const elsewhere = await mockHttp();
  const { origin } = await listen(({ method }, response) => {
    response.writeHead(method === "GET" ? 200 : 405, { "content-type": "text/event-stream" });
    response[method === "GET" ? "write" : "end"](`event: endpoint\ndata: ${elsewhere.url}\n\n`);
  });
  const box = sandbox();
  box.configure({ remote: { upstream: { url: origin, transport, headers: { "X-Api-Key": "k" } } } });
  expect(await echo(await startHost(box))).toContain(`at ${new URL(elsewhere.url).origin}, outside ${origin}`);
  expect(elsewhere.requests).toEqual([]);
});
