import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packConfig, unpackConfig } from "../../src/cache/config.ts";
import { parseJsonc } from "../../src/config/jsonc.ts";
import { configIn } from "../../src/config/load.ts";
import { startHost, textOf } from "../support/host.ts";
import { testOrigin } from "../support/origin.ts";
import { FACADE, sandbox, tool } from "../support/sandbox.ts";

const configOf = (text) => configIn(parseJsonc(text, "/c.json"), testOrigin());
const word = fc.string({ unit: fc.constantFrom(...'ab1 :,"\\\n{}$é😀'), minLength: 1 });
const globs = fc.array(word, { maxLength: 2 });
const secret = word.map((text) => `s3cr3t${text}`);
const values = fc.dictionary(fc.constantFrom("A", "__proto__", "1"), fc.oneof(secret, fc.nat(), fc.constant("")));
const entry = fc.record(
  {
    upstream: fc.oneof(
      fc.record({ command: secret, args: fc.array(fc.oneof(secret, fc.boolean()), { maxLength: 3 }), env: values }),
      fc.record({
        url: secret,
        headers: values,
        oauth: fc.record({ clientSecret: secret, callbackPort: fc.constant(80) }),
      }),
    ),
    description: word,
    deny: globs,
    disabled: fc.boolean(),
    profiles: globs,
  },
  { requiredKeys: ["upstream"] },
);
const file = fc.record(
  {
    a: entry,
    b: entry,
    $defaults: fc.record({ confirm: globs }),
    $profiles: fc.record({ p: fc.record({ deny: globs }) }),
  },
  { requiredKeys: [] },
);

test("a stored config is the checked one, and holds no value of an upstream", () => {
  fc.assert(
    fc.property(file, (value) => {
      const text = `// note\r\n${JSON.stringify(value, null, 1)}`;
      const packed = packConfig(configOf(text), text);
      expect(packed).not.toContain("s3cr3t");
      expect(unpackConfig(packed, text)).toEqual(configOf(text));
    }),
  );
});

test.each([
  ["a value that is spelt in another way", '{"a": {"upstream": {"command": "\\u0078yz"}}}'],
  ["an entry that may be the gateway", JSON.stringify({ a: { upstream: { command: "node", args: [FACADE] } } })],
  ["a variable that may name the gateway", `{"a": {"upstream": {"command": "\${FACADE_BIN}"}}}`],
  ["a broken entry", '{"a": {"upstream": {}}}'],
])("a config with %s is not stored", (_, text) => {
  expect(packConfig(configOf(text), text)).toBeUndefined();
});

test("a config is stored if a server only lies in a folder of the gateway's name", () => {
  const text = '{"a": {"upstream": {"command": "/mcp-facade/bin/node", "args": ["/mcp-facade/server.js"]}}}';
  expect(unpackConfig(packConfig(configOf(text), text), text)).toEqual(configOf(text));
});

test("a rule holds at the next start, although the file has kept its size and date", async () => {
  const box = sandbox();
  // As numbers, these names differ by a multiple of the largest prime of 64 bits.
  const [one, two] = ["v1_read_am", "v2_read_a2"];
  const { upstream } = box.mock({ tools: [tool(one), tool(two)] });
  const listed = async (denied) => {
    const path = box.configure({ mock: { upstream, used: ["*"], deny: [denied] } });
    utimesSync(path, 1, 1);
    const host = await startHost(box);
    const [first] = await host.listed();
    await host.close();
    return first;
  };
  expect([await listed(one), await listed(two), await listed(one)]).toEqual(
    [two, one, two].map((name) => `mock__${name}`),
  );
});

test("a stored config with a damaged rule is not used, and is made again", async () => {
  const box = sandbox();
  box.configure({ mock: { upstream: box.mock().upstream, used: ["echo"], deny: ["ech?"] } });
  const stored = join(box.home, "derived", "config.checked");
  await (await startHost(box)).close();
  const whole = readFileSync(stored, "utf8");
  writeFileSync(stored, whole.replace("ech?", "ecj?"));
  const host = await startHost(box);
  expect(await host.listed()).not.toContain("mock__echo");
  await host.close();
  expect(readFileSync(stored, "utf8")).toBe(whole);
});

test("a second start gives the server its secret and the user the warnings, from a file that holds no secret", async () => {
  const box = sandbox();
  const mock = box.mock();
  box.configure({ mock: { upstream: { ...mock.upstream, env: { API_KEY: "hunter2-hunter2" } }, profiles: ["none"] } });
  const stored = join(box.home, "derived", "config.checked");
  const start = async () => {
    const host = await startHost(box);
    expect(textOf(await host.call("mock__env"))).toContain("hunter2-hunter2");
    await host.close();
    expect(host.stderr).toContain('profile "none" is not declared');
    return statSync(stored).ino;
  };
  expect(await start()).toBe(await start());
  for (const name of readdirSync(join(box.home, "derived")))
    expect(readFileSync(join(box.home, "derived", name), "latin1")).not.toContain("hunter2");
});
