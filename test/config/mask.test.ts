import { createHash } from "node:crypto";
import { deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loginsIn, secretsInArgs, secretsInValue } from "../../src/config/credentials.ts";
import { mask, maskAtOnce } from "../../src/config/mask.ts";
import { mayBeDeflate } from "../../src/text/deflate-start.ts";
import { COMPRESSIONS, ENCODINGS, recipes, secrets, tracesIn, written } from "../support/encodings.ts";

const OPAQUE = "q7Zr2LmX9vKd4TnB8wYc";

test.each([
  ["GITHUB_TOKEN", "abc-123", "abc-123"],
  ["PGPASSWORD", "swordfish", "swordfish"],
  ["X-Api-Key", "abc-123", "abc-123"],
  ["Authorization", "Bearer abc-123", "abc-123"],
  ["X-Custom", "Bearer swordfish", "swordfish"],
  ["ANYTHING", OPAQUE, OPAQUE],
  ["AWS_SECRET_ACCESS_KEY", `/${OPAQUE}${OPAQUE}`, `/${OPAQUE}${OPAQUE}`],
  ["DATABASE_URL", "postgres://me:p%40ss-word@db/app", "p@ss-word"],
  ["DATABASE_URL", "postgres://postgres:postgres@db/app", ":postgres@"],
  ["ENDPOINT", "https://example.com/mcp?v=1&api_key=abc-123&w=2", "abc-123"],
  ["ENDPOINT", `https://example.com/${OPAQUE}/mcp`, OPAQUE],
  ["CONNECTION", "Server=db;Password=abc-123;", "abc-123"],
  ["HEADERS", '{"Authorization": "Bearer abc-123"}', "abc-123"],
])("%s=%s holds a secret", (name, value, secret) => {
  expect(secretsInValue(name, value)).toContain(secret);
});

test.each([
  ["NODE_ENV", "production"],
  ["API_KEY", "production"],
  ["POSTGRES_PASSWORD", "postgres"],
  ["TOKEN", "abc"],
  ["AUTH_MODE", "client_credentials"],
  ["PROJECT_KEY", "PLATFORM"],
  ["MAX_TOKENS", "200000"],
  ["MAX_TOKEN", "100000"],
  ["TOKEN_LIMIT", "100000"],
  ["SESSION_TIMEOUT_MS", "300000"],
  ["JIRA_PROJECT_KEY", "PROJ-1"],
  ["PARTITION_KEY", "user_id"],
  ["BASIC_AUTH_USER", "a.b@example.com"],
  ["SECRET_REGION", "us-east-1"],
  ["AUTH_PROVIDER", "azure_ad"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "credentials.json"],
  ["DATABASE_URL", "mongodb://db/app?authSource=user_db&authMechanism=SCRAM-SHA-256"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json"],
  ["SSH_KEY", "C:\\keys\\id"],
  ["GIT_AUTHOR", "some.one"],
  ["MODEL", "text-embedding-3-small-20240125"],
  ["ENABLED_TOOLS", "createOrUpdateRepositoryFile"],
  ["Accept", "application/json"],
  ["BASE_URL", "https://api.example.com/v1/organizations?region=eu-west-1"],
  ["GREETING", "Use a bearer token to authenticate"],
])("%s=%s holds none", (name, value) => {
  expect(secretsInValue(name, value)).toEqual([]);
});

test.each([
  [["--token", "abc-123"]],
  [["--apiKey=abc-123"]],
  [["-e", "DB_PASSWORD=abc-123"]],
  [["--header", "Authorization:Bearer abc-123"]],
  [["--header", "X-Api-Key: abc-123"]],
  [["--db=mysql://me:abc-123@db"]],
  [["--no-auth", "server-v2", "--token", "abc-123"]],
  [["-y", "@example/auth-server", "--no-auth", "--verbose", "--key-file", "id.key.pem", "--password", "abc-123"]],
])("the arguments %j hold one secret", (args) => {
  expect(new Set(secretsInArgs(args))).toEqual(new Set(["abc-123"]));
});

test("a random value is a secret even under a name that is usually harmless", () => {
  expect(secretsInArgs(["--project-key", OPAQUE])).toEqual([OPAQUE]);
  expect(secretsInValue("DB", `Server=db;ProjectKey=${OPAQUE}`)).toEqual([OPAQUE]);
});

test("a secret is masked as it is, URL-encoded and JSON-escaped", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'ab$.\\"/&+ é\n😀') }), (middle) => {
      const secret = `S${middle}E`;
      const forms = [secret, encodeURIComponent(secret), JSON.stringify(secret), new URLSearchParams({ q: secret })];
      expect(mask(forms.join("|"), [secret])).toBe('***|***|"***"|q=***');
    }),
  );
});

test("overlapping secrets leave no piece, and empty ones do nothing", () => {
  expect(mask("1 abcdef 2", new Set(["abcd", "cdef", "bc", "", " ", "\ud800"]))).toBe("1 *** 2");
});

test("one line of a long key is masked", () => {
  expect(mask(`bad: ${OPAQUE}`, [`BEGIN\n${OPAQUE}\nEND`])).toBe("bad: ***");
});

test("a secret is masked in any encoding under any escapings, and the text around it stays", () => {
  fc.assert(
    fc.property(secrets, recipes, (secret, recipe) => {
      const said = written(secret, recipe);
      const masked = mask(`a\\n%20&amp; (${said}) \\u00e4`, [secret]);
      expect(tracesIn(masked, said)).toEqual([]);
      const [, before, after] = /^a\\n%20&amp; \(([^*]*)\*\*\*([^*]*)\) \\u00e4$/.exec(masked);
      // What is left is what the encodings put around the secret, such as a user's name.
      const around =
        recipe[0].length > 0 ? Math.max(...["S", "SE", "SEE"].map((short) => written(short, recipe).length)) + 20 : 0;
      expect(before.length + after.length).toBeLessThanOrEqual(2 * around);
    }),
    { numRuns: 600, seed: 1 },
  );
});

test("what a cut leaves of a secret is masked", () => {
  const secret = "correct horse&battery staple";
  expect(mask("bad correct horse\\u00… and …ery staple!", [secret])).toMatch(/^bad \*\*\*(\\u00)?… and …\*\*\*!$/);
});

test("base64 that is wrapped over lines is masked", () => {
  const wrapped = Buffer.from(`${"x".repeat(48)}${OPAQUE}`)
    .toString("base64")
    .replace(/.{76}/, "$&\r\n");
  expect(mask(wrapped, [OPAQUE])).toMatch(/^(eHh4)+\*\*\*$/);
});

test("Basic credentials are masked in both directions", () => {
  expect(mask("me:swordfish, swordfish", secretsInValue("Authorization", `Basic ${btoa("me:swordfish")}`))).toBe(
    "***, ***",
  );
  expect(mask(`Basic ${btoa("me:p@w")}`, loginsIn("https://me:p%40w@example.com/"))).toBe("Basic ***");
});

test.each(["pässw€rd-😀1", "hunter2"])("%s is masked in raw UTF-16, however that is read", (secret) => {
  for (const bytes of [Buffer.from(`<${secret}>`, "utf16le"), Buffer.from(`<${secret}>`, "utf16le").swap16()]) {
    for (const text of [bytes.toString(), bytes.toString("latin1")]) {
      expect(mask(text, [secret]).replaceAll("\0", "")).toBe("<***>");
    }
  }
});

test("a short secret is masked under three layers of base64", () => {
  for (const layers of [1, 2, 3]) {
    const text = Array.from({ length: layers }).reduce(btoa, "hunter2");
    expect(mask(`(${text})`, ["hunter2"])).toMatch(/^\(\*\*\*.{0,7}\)$/);
  }
});

test.each([
  ["SQL", 'it\'s "mine"', "'it''s \"mine\"'", "'***'"],
  ["CSV", 'it\'s "mine"', 'a,"it\'s ""mine"""', 'a,"***"'],
  ["a shell", "it's mine", `'it'"'"'s mine'`, "'***'"],
  ["a host name", OPAQUE, `ENOTFOUND ${OPAQUE.toLowerCase()}.example`, "ENOTFOUND ***.example"],
  [
    "a shortened value",
    `sk-proj-${OPAQUE}abc`,
    "'sk-proj-q7Zr2LmX9vKd4...', or sk-proj-",
    "'sk-proj-***...', or sk-proj-",
  ],
  ["a box", "correct-horse-battery", "│ correct-horse-batt │\n│ ery is bad │", "│ *** is bad │"],
])("a secret is masked as %s has it", (_, secret, text, masked) => {
  expect(mask(text, [secret])).toBe(masked);
});

test("ids that share a piece with a secret one stay, and so do random bytes", () => {
  const id = "1f2e3d4c-5b6a-8079-a1b2-c3d4e5f60718";
  const other = id.replace("c3d4e5", "000000");
  const noise = createHash("shake256", { outputLength: 300_000 }).update("seed").digest("base64");
  expect(mask(`${other} ${noise}`, [id, OPAQUE, "~!"]) === `${other} ${noise}`).toBe(true);
});

test("a secret is masked at any place in a long text", () => {
  for (const at of [65_530, 69_620, 131_060]) {
    expect(
      mask(`${" ".repeat(at)}${btoa(encodeURIComponent("a pass/word"))}${" ".repeat(9000)}`, ["a pass/word"]).trim(),
    ).toBe("***");
  }
});

test("another JWT, and the account that a key begins with, stay whole", () => {
  const jwt = (signature) => `${btoa('{"alg":"HS256"}')}.${btoa('{"iss":"example.com"}')}.${signature}`;
  const text = `https://example.com/acct_1Hx7Qp2LmV9sKd4T?state=${jwt("n3Gf8UeJ5aRw1PoM6tDh")}`;
  expect(mask(text, [jwt(OPAQUE), `sk_live_51Hx7Qp2LmV9sKd4T${OPAQUE.repeat(4)}`])).toBe(text);
});

const noiseOf = (seed, outputLength) => createHash("shake256", { outputLength }).update(`${seed}`).digest();
const rows = (count) =>
  Array.from({ length: count }, (_, at) => `row ${at}: ${noiseOf(at, 6).toString("hex")}\n`).join("");
const literal = (bytes) =>
  bytes.toString("latin1").replace(/[^ -~]|['\\]/g, (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`);

test.each([
  ["a SAML redirect", (text) => `/sso?SAMLRequest=${encodeURIComponent(deflateRawSync(text).toString("base64"))}&a=1`],
  ["a signed cookie", (text) => `session=.${deflateSync(text).toString("base64url")}.ZkQx3g`],
  ["the end of a path", (text) => `https://example.com/view/v2/${deflateRawSync(text).toString("base64url")}`],
  ["a byte literal", (text) => `body b'${literal(gzipSync(text))}' is bad`],
  ["wrapped lines", (text) => JSON.stringify(ENCODINGS.mime(gzipSync(text)))],
  [
    "a stream that was cut short",
    (text) =>
      `${gzipSync(text + rows(99))
        .toString("base64")
        .slice(0, -400)}...`,
  ],
  [
    "a stream that ends in junk",
    (text) => Buffer.concat([gzipSync(text).subarray(0, -8), noiseOf(1, 40)]).toString("hex"),
  ],
  ["a stream in a stream", (text) => gzipSync(gzipSync(text)).toString("base64")],
  ["a later member", (text) => Buffer.concat([gzipSync("first"), gzipSync(text)]).toString("base64")],
])("compressed data goes whole if it holds a secret, and else stays: %s", (_, write) => {
  // The longer text spans several windows of the search.
  for (const before of ["", rows(7000)]) {
    const [clean, said] = ["nothing", "sword-fish"].map((word) => write(`${before}password=${word}; and more`));
    expect(mask(clean, ["sword-fish"]) === clean).toBe(true);
    expect(mask(said, ["sword-fish"])).toMatch(/^.{0,90}\*\*\*.{0,90}$/);
  }
});

test("a stream that is cut in the middle of a secret is masked", () => {
  const cut = deflateRawSync("the password is correct-horse-battery").subarray(0, -6);
  expect(mask(cut.toString("hex"), ["correct-horse-battery"])).toBe("***");
});

test("compressed data without a secret stays, in every format and encoding", () => {
  for (const compress of Object.values(COMPRESSIONS)) {
    const text = Object.values(ENCODINGS).map((encode) => encode(compress(Buffer.from(rows(9)))));
    expect(mask(text.join(" | "), [OPAQUE, "kiwi"])).toBe(text.join(" | "));
  }
});

test("what unpacks too far or too deep is masked unseen", () => {
  const deep = Array.from({ length: 6 }).reduce((bytes) => gzipSync(bytes), Buffer.from(rows(50)));
  for (const bytes of [gzipSync(Buffer.alloc(8_000_000)), deep]) {
    expect(mask(`(${bytes.toString("hex")})`, [OPAQUE])).toBe("(***)");
  }
});

test("the start of deflated text is always recognised, and that of random bytes seldom", () => {
  const level = fc.integer({ min: 0, max: 9 });
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", minLength: 8, size: "medium" }), level, (text, level) =>
      mayBeDeflate(deflateRawSync(`key: ${text} ${text}`, { level }).toString("latin1"), 0),
    ),
    { seed: 1 },
  );
  const noise = noiseOf(2, 10_000).toString("latin1");
  expect([...noise].filter((_, at) => mayBeDeflate(noise.slice(at, at + 24), 0)).length).toBeLessThan(50);
});

test.each([
  [
    "hexdump -C",
    "00000000  61 20 76 65 72 79 20 6c  6f 6e 67 3d 73 77 6f 72  |a very long=swor|\n00000010  64 2d 66 69 73 68                                 |d-fish|\nend",
    "***end",
  ],
  [
    "xxd",
    "00000000: 6120 7665 7279 206c 6f6e 673d 7377 6f72  a very long=swor\n00000010: 642d 6669 7368                           d-fish\nend",
    "***end",
  ],
  ["a typed array", JSON.stringify(new Uint8Array(Buffer.from("sword-fish"))), '{"0":***}'],
])("a secret is masked in %s", (_, text, masked) => {
  expect(mask(text, ["sword-fish"]).replaceAll("\n", "")).toBe(masked);
});

test("a short secret is masked as a word of an encoded text", () => {
  for (const text of ["kiwi", "user=me password=kiwi host=db"]) expect(mask(btoa(text), ["kiwi"])).toContain("***");
  expect(mask(btoa("we sell kiwis and other fruit"), ["kiwi"])).not.toContain("***");
});

test("words that cannot wait are cut short where masking them all would take long", () => {
  const slow = `%${"25".repeat(6500)}`;
  expect(maskAtOnce(`bad ${OPAQUE} ${slow} ${OPAQUE}`, [OPAQUE])).toBe("bad *** …");
  expect(maskAtOnce(`${OPAQUE} ${slow} bad ${OPAQUE}`, [OPAQUE], "end")).toBe("… bad ***");
});
