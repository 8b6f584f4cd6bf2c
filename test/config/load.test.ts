import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { ConfigError } from "../../src/config/error.ts";
import { narrowConfig } from "../../src/config/select.ts";
import { load, names } from "./config-file.ts";

const upstream = { command: "x" };
const GOOD = '{"upstream": {"command": "x"}}';

describe("settings", () => {
  test("have defaults", () => {
    const config = load({ a: { upstream } });
    expect(config.servers).toStrictEqual([
      {
        name: "a",
        upstream,
        file: config.file,
        baseDir: dirname(config.file),
        used: [],
        compress: true,
        startTimeoutMs: 60_000,
        callTimeoutMs: 600_000,
        deny: [],
        confirm: [],
        readOnly: false,
        readTools: [],
      },
    ]);
  });

  test("replace $defaults, except that deny and confirm add up", () => {
    const { servers } = load({
      a: { upstream, deny: ["b"], confirm: ["d"], allow: [], maxResultChars: null },
      b: { upstream },
      $defaults: { deny: ["a"], confirm: ["c"], allow: ["*"], maxResultChars: 9 },
    });
    expect(servers[0]).toMatchObject({ deny: ["a", "b"], confirm: ["c", "d"], allow: [] });
    expect(servers[0].maxResultChars).toBeUndefined();
    expect(servers[1]).toMatchObject({ deny: ["a"], allow: ["*"], maxResultChars: 9 });
  });

  test("disable an entry, even a half-written one, or all by default", () => {
    const config = load({
      $defaults: { disabled: true },
      a: { upstream },
      b: { upstream, disabled: false },
      c: { disabled: true },
    });
    expect([names(config), config.disabled, config.broken]).toEqual([["b"], ["a", "c"], []]);
  });
});

test("every kind of upstream loads as written", () => {
  const upstreams = [
    { command: "${X}", args: ["a"], cwd: "~", env: { A: "b" }, envFrom: "claude:a", inheritEnv: ["B"] },
    {
      url: "${U}",
      headers: { A: "b" },
      credentialId: "c",
      transport: "sse",
      oauth: { clientId: "i", callbackPort: 80 },
    },
    { builtin: "toolbox" },
    { module: "./m.mjs" },
  ];
  const config = load(Object.fromEntries(upstreams.map((upstream, index) => [`s${index}`, { upstream }])));
  expect(config.servers.map((server) => server.upstream)).toEqual(upstreams);
});

test("numbers and booleans become text as written", () => {
  const config = load(
    '{"a": {"upstream": {"command": "x", "args": [1.10, true], "env": {"ID": 12345678901234567891}}}}',
  );
  expect(config.servers[0].upstream).toEqual({
    command: "x",
    args: ["1.10", "true"],
    env: { ID: "12345678901234567891" },
  });
});

test("names keep the file's order, and __proto__ is data", () => {
  const config = load(`{"9": ${GOOD}, "1": ${GOOD}, "servers": ${GOOD},
    "__proto__": {"upstream": {"command": "x", "env": {"__proto__": "v"}}}}`);
  expect(names(config)).toEqual(["9", "1", "servers", "__proto__"]);
  expect(Object.entries(config.servers[3].upstream.env)).toEqual([["__proto__", "v"]]);
});

test.each([
  ['{"upstream": {"command": "x"},\n"dney": []}', 3, 'unknown key "dney"; did you mean "deny"?'],
  ['{"upstream": {"command": "x"}, "zzz": 1}', 2, "the keys here are upstream, used"],
  ['{"upstream": {"command": "x"}, "__proto__": {}}', 2, 'unknown key "__proto__"'],
  ['{"upstream": {"command": "x", "deny": []}}', 2, 'belongs beside "upstream"'],
  ['{"upstream": {"command": "x"}, "env": {}}', 2, 'belongs inside "upstream"'],
  ['{"upstream": {"comand": "x"}}', 2, 'did you mean "command"'],
  ['{"upstream": {"command": "x", "url": "y"}}', 2, "not both"],
  ['{"upstream": {"url": "y", "oauth": {"clientID": "a"}}}', 2, 'did you mean "clientId"'],
  ['{"upstream": {"command": "x"}, "deny": ["a"],\n"deny": []}', 3, '"deny" is also set on line 2'],
  ['{"upstream": {"command": "x"}, "deny": "a"}', 2, '"deny" must be a list'],
  ['{"upstream": {"command": "x"}, "deny": ["a",\n7]}', 3, 'each item of "deny" must be a string'],
  ['{"upstream": {"command": "x", "env": {\n"A": null}}}', 3, '"A" in "env" must be a string, a number'],
  ['{"upstream": {"command": "x", "env": {"__proto__": {}}}}', 2, "must be a string"],
  ['{"upstream": {"command": "x", "env": {"A": "1", "A": "2"}}}', 2, "also set"],
  ['{"upstream": {"url": "x", "headers": {"A": "1", "a": "2"}}}', 2, "also set"],
  ['{"upstream": {"url": "x", "headers": {"A b": "1"}}}', 2, "not a valid name"],
  ['{"upstream": {"command": "x", "envFrom": "files"}}', 2, "claude:<name>"],
  ['{"upstream": {"command": "x"}, "callTimeoutMs": 3e9}', 2, "whole number from 1 to 2147483647"],
  ['{"upstream": {"command": "x"}, "disabled": "true"}', 2, "true or false"],
  ['{"used": []}', 2, 'needs an "upstream"'],
  ['"text"', 2, "must be an object"],
])("a bad entry costs only itself: %s", (entry, line, cause) => {
  const config = load(`{"good": ${GOOD},\n"bad": ${entry}}`);
  expect(names(config)).toEqual(["good"]);
  expect(config.broken).toEqual([{ name: "bad", problem: expect.stringContaining(cause) }]);
  expect(config.broken[0].problem).toContain(`${config.file}:${line}: `);
});

test.each([
  ['{\n "$default": {}}', /c\.json:2:2: .*did you mean "\$defaults"/],
  ['{"$other": 1}', /unknown key "\$other"/],
  ['{"$defaults": {"denny": []}}', /did you mean "deny"/],
  ['{"$defaults": {"deny": [], "deny": []}}', /also set/],
  ['{"$defaults": {}, "$defaults": {}}', /also set/],
  ['{"$defaults": []}', /must be an object/],
  ['{"defaults": {"deny": ["a"]}}', /did you mean "\$defaults"/],
  ['{"mcpServers": {}, "$defualts": {"deny": ["a"]}}', /did you mean "\$defaults"/],
  ['{"deny": ["a"]}', /belongs in a server's entry/],
  ["[]", /must be an object/],
])("a mistake that affects every server throws: %s", (text, message) => {
  expect(() => load(text)).toThrow(ConfigError);
  expect(() => load(text)).toThrow(message);
});

test.each(["a", "A"])("two entries named a and %s are both reported", (second) => {
  const config = load(`{"a": ${GOOD},\n"${second}": ${GOOD}, "b": ${GOOD}}`);
  expect(names(config)).toEqual(["b"]);
  expect(config.broken.map(({ problem }) => problem)).toEqual([
    expect.stringMatching(/:1: .* on line 2 has the same name/),
    expect.stringMatching(/:2: .* on line 1 has the same name/),
  ]);
});

test("a disabled twin is no conflict", () => {
  expect(names(load({ a: { upstream, disabled: true }, A: { upstream } }))).toEqual(["A"]);
});

describe("the facade entry", () => {
  test("takes $defaults, but is listed only by its own `used`", () => {
    const $defaults = { used: ["*"], deny: ["run"] };
    expect(load({ $defaults }).facade).toMatchObject({ used: [], deny: ["run"] });
    const config = load({ $defaults, facade: { used: ["status"] } });
    expect([config.facade.used, config.servers]).toEqual([["status"], []]);
  });

  test.each(['{"denny": ["run"]}', '{"disabled": true}', '{"deny": ["run"]}, "Facade": {}'])(
    "allows nothing with %s",
    (entry) => {
      expect(load(`{"facade": ${entry}}`).facade.allow).toEqual([]);
    },
  );

  test("cannot be a server", () => {
    expect(load({ Facade: { upstream } }).broken[0].problem).toContain("reserved");
  });
});

describe("narrowConfig", () => {
  const config = () =>
    load({
      mcpServers: {
        One: { command: "x", trust: true },
        two: { command: "x", timeout: 1 },
        bad: {},
        off: { disabled: true },
      },
    });

  test("keeps only what concerns the named entries, in any case", () => {
    expect(narrowConfig(config(), ["ONE"])).toMatchObject({
      servers: [{ name: "One" }],
      broken: [],
      disabled: [],
      warnings: [expect.stringContaining('"trust"')],
    });
    expect(narrowConfig(config(), ["two", "bad", "one"])).toMatchObject({
      servers: [{ name: "One" }, { name: "two" }],
      broken: [{ name: "bad" }],
    });
  });

  test.each([
    [["two", "tow"], /Unknown server "tow". Did you mean "two"\? .*One, two, bad, off/],
    [["bad"], /c\.json:\d+: the entry needs/],
    [["off"], /"off" is disabled/],
    [[], /No server was named/],
  ])("refuses %j", (wanted, message) => {
    expect(() => narrowConfig(config(), wanted)).toThrow(message);
  });
});
