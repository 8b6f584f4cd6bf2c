import { expect, onTestFinished, test } from "vitest";
import { LiveConfig } from "../../src/config/live.ts";
import { testOrigin } from "../support/origin.ts";
import { sandbox } from "../support/sandbox.ts";

test("each view of one config hears once of a save, in its own selection, until it is closed", async () => {
  const box = sandbox();
  const origin = testOrigin({ cwd: box.dir, env: box.env, userHome: box.dir });
  const entry = { upstream: { command: "x" } };
  box.configure({ $profiles: { p: {} }, a: entry });
  const live = new LiveConfig(undefined, origin);
  onTestFinished(() => live.close());
  const heard = { all: [], profile: [], closed: [] };
  const follow = (key, selection) =>
    live.follow(selection, origin, ({ servers }) => heard[key].push(servers.map(({ name }) => name).join()));
  const all = follow("all", {});
  follow("profile", { profile: "p" });
  follow("closed", {}).close();

  box.configure({ $profiles: { p: {} }, a: { ...entry, profiles: [] }, b: entry });
  all.check();
  all.check();
  expect(heard.all).toEqual(["a,b"]);
  await expect.poll(() => heard).toEqual({ all: ["a,b"], profile: ["b"], closed: [] });
});
