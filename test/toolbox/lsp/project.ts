import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { startHost, textOf } from "../../support/host.ts";
import { ROOT, sandbox } from "../../support/sandbox.ts";

export const INSTALLED = join(ROOT, "node_modules/.bin");
export const TSCONFIG = JSON.stringify({
  compilerOptions: { strict: true, module: "preserve", lib: ["es5"], types: [], skipLibCheck: true },
});

/** `.ci/run` installs these programs, so there a missing one is a failure. */
export function needing(...programs) {
  const missing = programs.filter((program) => !which.sync(program, { nothrow: true }));
  const skips = missing.length > 0 && !process.env.REQUIRE_LANGUAGE_SERVERS;
  if (skips) console.warn(`Skipping the tests that need ${missing.join(" and ")}.`);
  return test.skipIf(skips);
}

/** Files in a folder whose name needs escaping in a URI. */
export function scratch(files) {
  const dir = join(mkdtempSync(join(tmpdir(), "lsp-")), "mön projet (한) #1");
  const write = (name, content, mode) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content, { mode });
  };
  mkdirSync(dir);
  for (const [name, content] of Object.entries(files)) write(name, content);
  const read = (name) => readFileSync(join(dir, name), "utf8");
  return { dir, write, read, remove: (name) => rmSync(join(dir, name), { recursive: true }) };
}

/** Such a folder as the project of the built gateway. Answers have its path taken out. */
export async function project(files, { path = [INSTALLED, process.env.PATH], env = {}, languageServers } = {}) {
  const folder = scratch(files);
  const box = sandbox();
  if (languageServers) box.configure({ t: { upstream: { builtin: "toolbox", languageServers } } });
  const host = await startHost(box, { cwd: folder.dir, env: { PATH: path.join(delimiter), ...env } });
  const call = async (tool, args, isError) => {
    const result = await host.call(`t__lsp_${tool}`, args);
    const text = textOf(result).replaceAll(join(folder.dir, "/"), "");
    expect(result.isError ?? false, text).toBe(isError);
    return text;
  };
  const data = async (tool, args) => {
    const result = await host.call(`t__lsp_${tool}`, args);
    expect(result.structuredContent, textOf(result)).toBeDefined();
    return result.structuredContent;
  };
  return {
    ...folder,
    data,
    /** The places in an answer's data, each as `file:line:character`. */
    places: async (tool, args) =>
      (await data(tool, args)).files.flatMap(({ file, ...lists }) =>
        Object.values(lists).flatMap((list) => list.map(({ line, character }) => `${file}:${line}:${character}`)),
      ),
    /** Previews an edit and writes it. Gives the data of both answers. */
    async apply(tool, args) {
      const preview = await data(tool, args);
      return { ...preview, ...(await data("apply", { id: preview.id })) };
    },
    host,
    ask: (tool, args = {}) => call(tool, args, false),
    fails: (tool, args = {}) => call(tool, args, true),
  };
}
