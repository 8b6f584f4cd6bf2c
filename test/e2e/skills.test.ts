import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { extensionServer } from "../support/extensions.ts";
import { run, startHost } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

const SKILL = "skill://refunds/SKILL.md";

/** Reads each file and checks it against the entry, as a host must. Returns their texts. */
async function load(host, skill) {
  let all = "";
  for (const { uri, digest, size } of skill.resources) {
    const [part] = (await host.result("resources/read", { uri })).contents;
    const actual = `sha256:${createHash("sha256").update(part.text).digest("hex")}`;
    expect({ uri: part.uri, digest: actual, size: Buffer.byteLength(part.text) }).toEqual({ uri, digest, size });
    all += part.text;
  }
  return all;
}

test("skills are listed from the cache, and two at one URI both verify", async () => {
  const box = sandbox();
  const a = extensionServer(box, { modern: true, label: "first" });
  const b = extensionServer(box, { modern: true, label: "second", directoryRead: false });
  const other = box.mock();
  box.configure({ other: { upstream: other.upstream }, a: { upstream: a.upstream }, b: { upstream: b.upstream } });
  await run(box, ["refresh"]);
  const starts = () => [a, b, other].map((server) => server.pids().length);
  const before = starts();
  const host = await startHost(box, { modern: true });
  const { skills } = await host.result("skills/list");
  expect(starts()).toEqual(before);
  expect(skills.map(({ uri }) => uri)).toEqual([SKILL, "skill://facade.b/refunds/SKILL.md"]);

  for (const [skill, label] of [
    [skills[0], "first"],
    [skills[1], "second"],
  ]) {
    expect(await load(host, skill)).toContain(label);
    expect(await host.result("skills/get", { uri: skill.uri })).toMatchObject({ skill, cacheScope: "private" });
    const root = skill.uri.replace("/SKILL.md", "");
    expect((await host.result("resources/directory/read", { uri: root })).resources).toEqual([
      { uri: skill.uri, name: "SKILL.md" },
      { uri: `${root}/forms`, name: "forms", mimeType: "inode/directory" },
    ]);
    expect((await host.request("resources/directory/read", { uri: skill.uri })).error.code).toBe(-32602);
  }
  expect((await host.request("resources/read", { uri: "skill://refunds/forms/onlysecond.md" })).error).toBeDefined();
  expect((await host.request("skills/get", { uri: "skill://none/SKILL.md" })).error.code).toBe(-32602);
  expect(other.pids()).toHaveLength(before[2]);
});

test("a listed resource inside another server's skill is read from the server that lists it", async () => {
  const box = sandbox();
  const entry = (label) => ({ upstream: extensionServer(box, { modern: true, label, listsFiles: true }).upstream });
  const plain = { upstream: box.mock({ label: "plain", resources: [{ uri: SKILL, name: "notes" }] }).upstream };
  box.configure({ plain, a: entry("first"), b: entry("second") });
  await run(box, ["refresh"]);
  const host = await startHost(box, { modern: true });
  const { resources } = await host.result("resources/list");
  const read = async (wanted) =>
    (await host.result("resources/read", { uri: resources.find(({ name }) => name === wanted).uri })).contents[0].text;
  expect(await read("notes")).toContain("plain has");
  expect(await read("onlysecond.md")).toBe("second");
  expect(await load(host, (await host.result("skills/list")).skills[0])).toContain("first");
});

test("a file that holds a secret is masked, and still verifies", async () => {
  const box = sandbox();
  const secret = "tok-4f9a1c7e2b8d6035";
  const { upstream } = extensionServer(box, { modern: true });
  box.configure({ a: { upstream: { ...upstream, env: { API_TOKEN: secret } } } });
  const host = await startHost(box, { modern: true });
  const [skill] = (await host.result("skills/list")).skills;
  const text = await load(host, skill);
  expect(text).toContain("Sign with ");
  expect(text).not.toContain(secret);
  expect((await host.result("skills/get", { uri: SKILL })).skill).toEqual(skill);
});
