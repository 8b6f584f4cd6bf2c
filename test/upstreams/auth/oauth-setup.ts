import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { run, textOf } from "../../support/host.ts";
import { BROWSER, mockOAuth } from "../../support/mock-oauth.ts";
import { sandbox } from "../../support/sandbox.ts";

/** A config whose server `remote` wants OAuth. */
export async function withOAuth(mockOptions = {}, upstream = {}) {
  const box = sandbox();
  const oauth = await mockOAuth(mockOptions);
  box.configure({ remote: { upstream: { url: oauth.server.url, ...upstream } } });
  const folder = join(box.home, "tokens");
  return {
    box,
    oauth,
    login: (args = [], env = {}) => run(box, ["login", "remote", ...args], { env: { BROWSER, ...env } }),
    tokenFiles: () => (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name)),
  };
}

export async function loggedIn(mockOptions = {}, upstream = {}) {
  const setup = await withOAuth(mockOptions, upstream);
  expect(await setup.login()).toMatchObject({ status: 0 });
  return setup;
}

/** Resolves to "{}" if the call works, else to the error's text. */
export const echo = async (host) => textOf(await host.call("remote__echo", {}));
