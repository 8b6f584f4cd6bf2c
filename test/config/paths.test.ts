import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { afterEach, expect, test, vi } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { packageRoot } from "../../src/config/paths.ts";
import { testOrigin } from "../support/origin.ts";
import { newFolder, write } from "./config-file.ts";

afterEach(() => vi.unstubAllEnvs());

test("the home is $MCP_FACADE_HOME, else under ~/.omp", () => {
  expect(testOrigin().home).toBe(join(homedir(), ".omp/agent/mcp-facade"));
  vi.stubEnv("MCP_FACADE_HOME", "~/h");
  expect(testOrigin().home).toBe(join(homedir(), "h"));
});

test("the package's root is found from the source", () => {
  expect(existsSync(join(packageRoot(), "src/config/paths.ts"))).toBe(true);
});

test("a config is looked for in order, and never in the working directory", async () => {
  // A bundle in a package of its own, since this checkout may hold its owner's config.
  const [root, home, cwd] = [newFolder(), newFolder(), newFolder()];
  const outfile = join(root, "dist/paths.mjs");
  buildSync({
    entryPoints: [join(packageRoot(), "src/config/paths.ts")],
    format: "esm",
    bundle: true,
    platform: "node",
    outfile,
  });
  const { findConfig } = await import(pathToFileURL(outfile).href);
  vi.stubEnv("MCP_FACADE_HOME", home);
  write(join(cwd, "facade.servers.json"), {});
  const before = process.cwd();
  process.chdir(cwd);
  try {
    expect(findConfig(undefined, testOrigin())).toBeUndefined();
  } finally {
    process.chdir(before);
  }
  for (const folder of [home, root, join(root, "config")]) {
    const file = write(join(folder, "facade.servers.json"), {});
    expect(findConfig(undefined, testOrigin())).toBe(file);
  }
  vi.stubEnv("MCP_FACADE_CONFIG", "~/env.json");
  expect(findConfig(undefined, testOrigin())).toBe(join(homedir(), "env.json"));
  expect(findConfig("~/flag.json", testOrigin())).toBe(join(homedir(), "flag.json"));
});

test("a config that is named but missing is an error", () => {
  vi.stubEnv("MCP_FACADE_CONFIG", "~/missing.json");
  expect(() => loadConfig(undefined, testOrigin())).toThrow("missing.json: no such file");
});
