import { deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { JsonMask } from "../../src/pool/mask-json.ts";
import { MaskedQueue, maskSoon } from "../../src/pool/mask-soon.ts";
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
  expect([atob(blob).length, atob(blob).slice(300_000)]).toEqual([given.length, "KEY=***********;NEXT=1"]);
});

test.each(["swordfish", "kiwi", "admin", "message", "4711"])("%s goes from the keys of an error's data", (secret) => {
  const error = (key) => ({ code: 1, message: "no", data: { [key]: [{ [key]: true }], level: key } });
  expect(maskOf(secret).report(Json.of(error(secret))).value).toEqual(error("***"));
});

test("a PIN goes from an error's data as a number, and the protocol's own parts stay", () => {
  const elicitations = [{ mode: "url", url: "https://example.com/", elicitationId: "7" }];
  const error = (pin) => ({ code: 4711, data: { pin, elicitations } });
  expect(maskOf("4711", "url", "mode", "data").report(Json.of(error(4711))).value).toEqual(error(0));
});

test.each(["swordfish", "kiwi", "items", "properties", "pattern"])(
  "a property named %s is renamed wherever its schema names it, and comes back",
  (secret) => {
    const schema = (name) => ({
      type: "object",
      properties: {
        [name]: { $ref: `#/$defs/${name}/items` },
        default: { type: "object", default: { [name]: 1, type: name } },
      },
      required: [name],
      dependentRequired: { default: [name] },
      $defs: { [name]: { type: "array", items: { type: "string", pattern: `^(${name}|x)$` } } },
    });
    const mask = maskOf(secret);
    expect(mask.offer(Json.of({ inputSchema: schema(secret) })).value).toEqual({ inputSchema: schema("MASKED") });
    expect(mask.restore(Json.of({ arguments: { MASKED: 1 } })).value).toEqual({ arguments: { [secret]: 1 } });
  },
);

test("an output schema that no result would fit is left out", () => {
  const tool = (name) => ({ name: "a", outputSchema: { properties: { [name]: {} }, required: [name] } });
  const { tools } = maskOf("kiwi").offer(Json.of({ tools: [tool("kiwi"), tool("pear")] })).value;
  expect(tools).toEqual([{ name: "a" }, tool("pear")]);
});

test("a stock password goes from an address's query", () => {
  const { uri } = maskOf("admin").offer(Json.of({ uri: "db://h/admin?password=admin" })).value;
  expect(uri).toBe("db://h/admin?password=MASKED");
});

test("a typed array loses its secret", () => {
  const data = new Uint8Array(Buffer.from("abc-123-xyz"));
  expect(maskOf("abc-123-xyz").report(Json.of({ data })).value).toEqual({ data: {} });
});

test("a short secret goes from a file, text or binary", () => {
  const masked = (bytes) => atob(maskOf("kiwi").offer(Json.of({ blob: btoa(bytes) })).value.blob);
  expect(masked("PASSWORD=kiwi\n")).toBe("PASSWORD=***\n");
  expect(masked("\0\x01 PASSWORD=kiwi")).toBe("\0\x01 PASSWORD=****");
});

test("a zip file loses only the entry that holds a secret", () => {
  const entry = (text) =>
    Buffer.concat([Buffer.from(`PK\x03\x04\x14\0\0\0\x08${"\0".repeat(17)}\x01\0\0\0a`), deflateRawSync(text)]);
  const [secret, other] = [entry("KEY=abc-123-xyz"), entry("nothing to see here")];
  const { blob } = maskOf("abc-123-xyz").offer(
    Json.of({ blob: Buffer.concat([other, secret, other]).toString("base64") }),
  ).value;
  const blank = secret.toString("latin1", 0, 31) + secret.toString("latin1", 31).replace(/[^\0]/g, "*");
  expect(atob(blob)).toBe(other.toString("latin1") + blank + other.toString("latin1"));
});

test("a PDF is passed on however far its images unpack, and loses a page that holds a secret", () => {
  const object = (entries, content) =>
    `1 0 obj\n<<${entries}/Filter/FlateDecode>>\nstream\r\n${deflateSync(content).toString("latin1")}\nendstream\nendobj\n`;
  const image = object("/Subtype /Image/DecodeParms<</Colors 3>>", Buffer.alloc(8_000_000));
  const masked = (pdf) => atob(maskOf("abc-123-xyz").offer(Json.of({ blob: btoa(pdf) })).value.blob);
  expect(masked(image + image)).toBe(image + image);
  const pdf = object("/Subtype/Image", "pixels") + object("", "BT (KEY=abc-123-xyz) Tj ET");
  expect(masked(pdf).match(/stream\r\n./g)).toEqual(["stream\r\nx", "stream\r\n*"]);
});

test("a file that unpacks too far is refused with the cause", () => {
  const file = Json.of({ blob: gzipSync(Buffer.alloc(8_000_000)).toString("base64") });
  expect(() => maskOf("abc-123-xyz").offer(file)).toThrow("could not be unpacked");
});

test("a message that is slow to mask is not masked at once, and keeps its place", async () => {
  const [mask, queue, passed] = [maskOf("abc-123-xyz"), new MaskedQueue(), []];
  const texts = ["first", `%${"25".repeat(700)}`, "last"];
  for (const text of texts) {
    const masked = (json) => maskSoon(mask, "report", json);
    queue.add(Json.of(`${text} abc-123-xyz`), masked, (json) => passed.push(json.value));
  }
  expect(passed).toEqual(["first ***"]);
  await queue.backlog;
  expect(passed).toEqual(texts.map((text) => `${text} ***`));
});
