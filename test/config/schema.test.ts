import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { expect, test } from "vitest";
import { configSchema, SCHEMA_FILE } from "../../scripts/config-schema.ts";
import { ROOT } from "../support/sandbox.ts";
import { load, names } from "./config-file.ts";

const committed = JSON.parse(readFileSync(SCHEMA_FILE, "utf8"));
const validate = new AjvJsonSchemaValidator().getValidator(committed);

test("the committed schema is current (npx tsx scripts/config-schema.ts)", () => {
  expect(committed).toEqual(JSON.parse(configSchema()));
});

test("the example is valid, also with every entry enabled", () => {
  const text = readFileSync(join(ROOT, "config/facade.servers.example.json"), "utf8");
  expect(validate(JSON.parse(text)).valid).toBe(true);
  const config = load(text.replaceAll('"disabled": true,', ""));
  expect([names(config), config.broken, config.warnings]).toEqual([
    ["files", "memory", "tracker", "acme", "other"],
    [],
    [],
  ]);
});

test.each([
  [{ a: { upstream: { command: "x", args: [1, true], env: { A: 1 } }, idleStopMs: null } }, true],
  [{ facade: { used: ["status"] } }, true],
  [{ facade: { upstream: { command: "x" } } }, false],
  [{ a: { upstream: { command: "x" }, denny: [] } }, false],
  [{ a: { upstream: { command: "x", url: "y" } } }, false],
  [{ a: {} }, false],
])("the schema and the loader agree on %j", (config, valid) => {
  expect([validate(config).valid, load(config).broken.length === 0]).toEqual([valid, valid]);
});

test("the schema takes a project's entry that holds only rules", () => {
  expect([{ deny: ["merge_*"] }, { denny: [] }].map((github) => validate({ github }).valid)).toEqual([true, false]);
});
