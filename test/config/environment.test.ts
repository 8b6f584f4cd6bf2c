import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { childEnvironment } from "../../src/config/environment.ts";
import { testOrigin } from "../support/origin.ts";
import { write } from "./config-file.ts";

const SAFE = {
  https_proxy: "http://me:proxy-pw1@proxy.example",
  KUBECONFIG: "/k",
  XDG_DATA_HOME: "/d",
  PATHEXT: ".CMD",
};
const child = (upstream) => childEnvironment({ command: "x", ...upstream }, testOrigin());

beforeEach(() => {
  const variables = { ...SAFE, OTHER_TOKEN: "other-123", A: "inherited", B: "inherited", C: "inherited" };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  write(join(homedir(), ".claude.json"), {
    mcpServers: { files: { env: { B: 2, C: "claude", API_KEY: "key-456" } }, bare: {} },
  });
});
afterEach(() => vi.unstubAllEnvs());

test("a child gets the safe base and nobody else's secrets", () => {
  const { env, secrets } = child({});
  expect(env).toMatchObject({ ...SAFE, HOME: homedir() });
  expect(env).not.toHaveProperty("OTHER_TOKEN");
  expect(secrets).toContain("proxy-pw1");
});

test("env wins over envFrom, which wins over inheritEnv", () => {
  const { env, secrets } = child({
    inheritEnv: ["A", "B", "C", "UNSET"],
    envFrom: "claude:files",
    env: { C: "own", KUBECONFIG: "/own" },
  });
  expect(env).toMatchObject({ A: "inherited", B: "2", C: "own", KUBECONFIG: "/own" });
  expect(env).not.toHaveProperty("OTHER_TOKEN");
  expect(env).not.toHaveProperty("UNSET");
  expect(secrets).toContain("key-456");
});

test("inheritEnv: true passes everything, and its secrets are known", () => {
  const { env, secrets } = child({ inheritEnv: true });
  expect(env.OTHER_TOKEN).toBe("other-123");
  expect(secrets).toContain("other-123");
});

test("envFrom needs the entry, but the entry needs no env", () => {
  expect(child({ envFrom: "claude:bare" })).toEqual(child({}));
  expect(() => child({ envFrom: "claude:file" })).toThrow(/no "file" in "mcpServers"; did you mean "files"/);
});
