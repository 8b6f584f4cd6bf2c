import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loginsIn, secretsInArgs, secretsInValue } from "../../src/config/credentials.ts";
import { mask } from "../../src/config/mask.ts";
import { recipes, secrets, tracesIn, written } from "../support/encodings.ts";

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
