import fc from "fast-check";
import { expect, test } from "vitest";
import { knownSettings } from "../../../src/import/known.ts";
import { asPackageCommand, packageCommandOf } from "../../../src/upstreams/pins/command.ts";

const upstreamOf = (line, more) => ({ command: line.split(" ")[0], args: line.split(" ").slice(1), ...more });

test.each([
  ["npx -y pkg", { runner: "npx", name: "pkg", range: "", bin: undefined, args: [] }],
  ["/opt/node/bin/npx --yes @a/b@^1.2 -p 80 -- x", { name: "@a/b", range: "^1.2", args: ["-p", "80", "--", "x"] }],
  ["cmd /d /c npx.cmd -y pkg@next C:\\x", { name: "pkg", range: "next", args: ["C:\\x"] }],
  ["npx -p @a/b@1.0.0 -- tool x", { name: "@a/b", range: "1.0.0", bin: "tool", args: ["x"] }],
  ["npx --registry http://r --package=pkg tool", { name: "pkg", bin: "tool", registry: "http://r" }],
  ["bunx pkg", { runner: "bunx", name: "pkg" }],
  ["bun x pkg", { runner: "bunx", name: "pkg" }],
  ["pnpm --silent --package pkg dlx tool dlx", { runner: "pnpm dlx", name: "pkg", bin: "tool", args: ["dlx"] }],
])("reads %s", (line, expected) => expect(packageCommandOf(upstreamOf(line))).toMatchObject(expected));

test.each([
  ["node server.js", "only an npx"],
  ["pnpm exec pkg", "only an npx"],
  ["npx -y", "names no program"],
  ["npx -p a -p b c", "several packages"],
  ["npx -c pkg", "option -c"],
  ["bunx --bun pkg", "option --bun"],
  ["cmd /c npx pkg %TOKEN%", "cmd.exe"],
  ...["./pkg", "a/b", "github:a/b", "https://h/p", "p.tgz", "p@x.tgz", "p@..", "p@npm:q", "-- --global"].map((spec) => [
    `npx ${spec}`,
    "not come from a registry",
  ]),
])("refuses %s", (line, cause) => expect(() => packageCommandOf(upstreamOf(line))).toThrow(cause));

test("the server's own arguments stay as they are", () => {
  const keeps = (args) => expect(asPackageCommand({ command: "npx", args: ["-y", "p", ...args] }).args).toEqual(args);
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.string(), fc.constantFrom("-p", "--", "-y"))), (args) => void keeps(args)),
    { seed: 1 },
  );
});

const POSTGRES = "npx -y @modelcontextprotocol/server-postgres";
test.each([
  [`${POSTGRES} postgres://db.example/app`, {}, "user"],
  [`${POSTGRES} postgres://db/app?sslrootcert=certs/ca.pem`, {}, "project"],
  [`${POSTGRES} --config=local`, {}, "project"],
  [POSTGRES, { env: { PGPASSFILE: "pass" } }, "project"],
  [POSTGRES, { env: { PGPASSFILE: "~/pass" } }, "user"],
  [POSTGRES, { env: { PGPASSFILE: "./pass" }, cwd: "/srv" }, "user"],
  ["node /n/node_modules/@modelcontextprotocol/server-memory/dist/index.js", {}, "user"],
  ["npx tavily-mcp", {}, "project"],
  ["npx @playwright/mcp", {}, undefined],
  ["npx other @modelcontextprotocol/server-memory", {}, undefined],
  ["npx constructor", {}, undefined],
])("%s with %j is shared by %s", (line, more, share) =>
  expect(knownSettings(upstreamOf(line, more), {})?.settings.share).toBe(share),
);

test("the table never overrides what the user wrote", () => {
  const memory = upstreamOf("npx @modelcontextprotocol/server-memory");
  expect(knownSettings(memory, { share: "window" }).settings).toEqual({ maxConcurrent: 1 });
  expect(knownSettings(memory, { share: "user", maxConcurrent: null })).toBeUndefined();
});
