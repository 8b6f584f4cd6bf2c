import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { describe, expect, test, vi } from "vitest";
import { loadConfig } from "../src/config/load.ts";
import { testOrigin } from "./support/origin.ts";
import { ROOT, sandbox } from "./support/sandbox.ts";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
const examples = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```jsonc?\n(.*?)^```/gms)].map(([, text], index) => ({ page, index, text })),
);
const configs = examples.filter(({ text }) => /"(upstream|mcpServers|\$defaults)"/.test(text));

test("every JSON example parses, and several are configs", () => {
  for (const { page, text } of examples) {
    const errors = [];
    parse(text, errors);
    expect(errors, page).toEqual([]);
  }
  expect(configs.length).toBeGreaterThan(4);
});

test.each(configs)("the config example $index of $page loads cleanly", ({ text }) => {
  // Named this way, a host's entry for the gateway is recognised as the gateway itself.
  vi.stubEnv("MCP_FACADE_CONFIG", sandbox().write("example.json", text));
  const { broken, warnings } = loadConfig(undefined, testOrigin());
  expect({ broken, warnings }).toEqual({ broken: [], warnings: [] });
});

describe.each(pages)("%s", (page) => {
  test("links only to files and headings that exist", () => {
    const anchorsOf = (file) =>
      [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const dead = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
      const file = path ? join(ROOT, dirname(page), path) : join(ROOT, page);
      return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
    });
    expect(dead.map(([link]) => link)).toEqual([]);
  });
});
