import { expect, test } from "vitest";
import { JsonMask } from "../../src/pool/mask-json.ts";
import { Json } from "../../src/wire/json.ts";

const maskOf = (...secrets) => new JsonMask(new Set(secrets));

test("a password that is the server's own name, or a stock one, stays in names but not in text or as a password", () => {
  const item = { name: "list_grafana_admin", enum: ["grafana"], description: "as grafana", uri: "db://admin:admin@h" };
  const mask = new JsonMask(new Set(["grafana", "admin"]), "charts mcp-grafana");
  expect(mask.offer(Json.of(item)).value).toEqual({ ...item, description: "as ***", uri: "db://admin:MASKED@h" });
  expect(mask.offer(Json.of({ name: "db://me:grafana@h" })).value.name).toBe("db://me:MASKED@h");
});

test.each(["swordfish", "kiwi", "x7#q", "4711"])("the secret %s leaves every name, and comes back", (secret) => {
  const item = { name: `get_${secret}`, enum: [secret], uri: `db://${encodeURIComponent(secret)}/t` };
  const mask = maskOf(secret);
  const offered = mask.offer(Json.of(item));
  expect(offered.value).toEqual({ name: "get_MASKED", enum: ["MASKED"], uri: "db://MASKED/t" });
  expect(mask.restore(offered).value).toEqual(item);
});

test("a word changes neither a schema nor the longer words that it is part of", () => {
  const tool = { name: "list_types", inputSchema: { type: "string", required: ["type"] } };
  expect(maskOf("type", "string").offer(Json.of(tool)).value).toEqual(tool);
});

test.each(["1", "json", "schema", "http"])("the secret %s leaves a schema valid, and an icon whole", (secret) => {
  const tool = {
    inputSchema: { $schema: "https://json-schema.org/draft/2020-12/schema", pattern: "^http[1-9]json$" },
    icons: [{ src: "data:image/png;base64,ab1json1" }],
  };
  expect(maskOf(secret).offer(Json.of(tool)).value).toEqual(tool);
});

test("a pattern loses a secret and stays valid, and a default's secret is never put back", () => {
  const mask = maskOf("swordfish");
  const offered = mask.offer(Json.of({ pattern: "^swordfish$", default: "swordfish" }));
  expect(mask.restore(offered).value).toEqual({ pattern: "^MASKED$", default: "***" });
});

test("a file in UTF-16 keeps its other characters", () => {
  const given = Buffer.from("KEY=abc-123-xyz\r\nNEXT=1", "utf16le").toString("base64");
  const { blob } = maskOf("abc-123-xyz").offer(Json.of({ blob: given })).value;
  expect(Buffer.from(blob, "base64").toString("utf16le")).toBe("KEY=***********\r\nNEXT=1");
});

test("names that differ only in their secrets stay apart, and come back", () => {
  const mask = maskOf("abc-123", "abc-456");
  const offered = mask.offer(Json.of({ enum: ["abc-123", "abc-456"] }));
  expect(offered.value.enum).toEqual(["MASKED", "MASKED2"]);
  expect(mask.restore(offered).value.enum).toEqual(["abc-123", "abc-456"]);
  expect(mask.restore(Json.of("say MASKED")).value).toBe("say MASKED");
});

test("a blob stays valid base64", () => {
  const { blob } = maskOf("abc-123-xyz").offer(Json.of({ blob: btoa("KEY=abc-123-xyz\n") })).value;
  expect(atob(blob)).toBe("KEY=***\n");
});

test("a secret goes as a number or as bytes too, at any depth, and other numbers keep their digits", () => {
  const nested = (text) => `${"[".repeat(5000)}{"big":12345678901234567891,${text}}${"]".repeat(5000)}`;
  const given = nested(`"pin":90817263,"bytes":[${Buffer.from("90817263").join()}]`);
  expect(maskOf("90817263").report(Json.parse(given)).text).toBe(nested('"pin":0,"bytes":[]'));
});

test("a large binary file loses its secret, and keeps its length", () => {
  const given = Buffer.concat([Buffer.alloc(300_000, "\0\x01"), Buffer.from("KEY=abc-123-xyz;NEXT=1")]);
  const { blob } = maskOf("abc-123-xyz").offer(Json.of({ blob: given.toString("base64") })).value;
  expect([atob(blob).length, atob(blob).slice(300_000)]).toEqual([
    given.length,
    expect.stringMatching(/^KEY.\0{10}..NEXT=1$/s),
  ]);
});
