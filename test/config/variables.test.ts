import { homedir } from "node:os";
import { join, resolve } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { secretsFile } from "../../src/config/secrets.ts";
import { expandUpstream } from "../../src/config/variables.ts";
import { testOrigin } from "../support/origin.ts";
import { write } from "./config-file.ts";

const baseDir = resolve("/project/.vscode");
const expand = (upstream) => expandUpstream({ name: "a", upstream, baseDir }, testOrigin());
const expandArg = (arg) => expand({ command: "x", args: [arg] }).upstream.args[0];

beforeEach(() => {
  for (const [name, value] of Object.entries({ A: "a", EMPTY: "", TRICKY: "~/${A}$&" })) vi.stubEnv(name, value);
  write(secretsFile(testOrigin()), { format: 1, secrets: { "my.key": "word" } });
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["${A}-${env:A}", "a-a"],
  ["${UNSET:-d}${EMPTY:-e}${A:-f}${env:UNSET:-g:h}${UNSET:-}", "deag:h"],
  ["${UNSET:-${A}/b}", "a/b"],
  ["$${A} $A $$", "${A} $A $$"],
  ["${TRICKY}", "~/${A}$&"],
  ["~/a", `${homedir()}/a`],
  ["${UNSET:-~/a}", `${homedir()}/a`],
  ["~other/~", "~other/~"],
  ["~${EMPTY}x", "~x"],
  ["${userHome} ${workspaceFolder}", `${homedir()} ${resolve("/project")}`],
])("%s expands", (written, value) => {
  expect(expandArg(written)).toBe(value);
});

test("any text can be written as a literal", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."${}A:-", "${") }), (text) => {
      expect(expandArg(text.replaceAll("${", () => "$${"))).toBe(text);
    }),
  );
});

test.each([
  ["${UNSET}", "args[0] needs the environment variable UNSET"],
  ["${constructor}", "constructor, which is not set"],
  ["${secret:other}", "needs the secret other"],
  ["${input:api-key}", "${input:api-key}, which only its host"],
  ["${A", "malformed"],
  ["a\0", "NUL"],
])("%j fails", (written, message) => {
  expect(() => expandArg(written)).toThrow(message);
});

test("paths start at the config, and a bare command is left for PATH", () => {
  expect(expand({ command: "bin/x", cwd: "." }).upstream).toEqual(
    { command: join(baseDir, "bin/x"), cwd: baseDir },
    testOrigin(),
  );
  expect(expand({ command: " x ", args: ["./a"] }).upstream).toEqual({ command: "x", args: ["./a"] });
  expect(expand({ module: "m.mjs" }).upstream).toEqual({ module: join(baseDir, "m.mjs") });
});

test("secrets are collected, and the config is left as written", () => {
  vi.stubEnv("MY_TOKEN", "tok-12345");
  const upstream = {
    url: "https://example.com/${secret:my.key}",
    headers: { X: "id ${MY_TOKEN}\n" },
    oauth: { clientSecret: "shh-shh" },
  };
  const before = structuredClone(upstream);
  expect(expand(upstream)).toMatchObject({
    upstream: { ...upstream, url: "https://example.com/word", headers: { X: "id tok-12345" } },
    secrets: ["word", "tok-12345", "shh-shh"],
  });
  expect(upstream).toEqual(before);
});

test.each([
  [{ url: "example.com/hunter22" }, /^url is not a valid URL(?!.*hunter)/],
  [{ url: "file:///hunter22" }, /^url is not a valid URL(?!.*hunter)/],
  [{ url: "https://example.com", headers: { A: "hunter22\r\nB: c" } }, /^headers.A holds a line break(?!.*hunter)/],
  [{ command: "${EMPTY}" }, /command is empty/],
])("%j is refused without being quoted", (upstream, message) => {
  expect(() => expand(upstream)).toThrow(message);
});

test.each([
  [{ format: 2, secrets: {} }, "format 2 is unknown"],
  [{ a: "b" }, 'expected {"format": 1'],
  [{ format: 1, secrets: { a: [] } }, 'secret "a" must be a string'],
])("the store %j fails only those who need it", (store, message) => {
  write(secretsFile(testOrigin()), store);
  expect(() => expandArg("${secret:a}")).toThrow(message);
  expect(expandArg("${A}")).toBe("a");
});
