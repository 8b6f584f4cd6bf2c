import { expect, test } from "vitest";
import { JsonMask } from "../../src/pool/mask-json.ts";
import { Json } from "../../src/wire/json.ts";

const maskOf = (...secrets) => new JsonMask(new Set(secrets));

test("a password that is a word changes no name, and is still hidden in text and addresses", () => {
  const item = { name: "list_grafana", enum: ["grafana"], description: "as grafana", uri: "db://me:grafana@h" };
  expect(maskOf("grafana").offer(Json.of(item)).value).toEqual({
    ...item,
    description: "as ***",
    uri: "db://me:MASKED@h",
  });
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
