import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { startHost, textOf } from "../../support/host.ts";
import { ROOT, sandbox } from "../../support/sandbox.ts";

export const INSTALLED = join(ROOT, "node_modules/.bin");
export const TSCONFIG = JSON.stringify({
  compilerOptions: { strict: true, module: "preserve", lib: ["es5"], types: [], skipLibCheck: true },
});

/** Files in a folder whose name needs escaping in a URI. */
export function scratch(files) {
  const dir = join(mkdtempSync(join(tmpdir(), "lsp-")), "mön projet (한) #1");
  const write = (name, content, mode) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content, { mode });
  };
  mkdirSync(dir);
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { dir, write, remove: (name) => rmSync(join(dir, name), { recursive: true }) };
}

/** Such a folder as the project of the built gateway. Answers have its path taken out. */
export async function project(files, { path = [INSTALLED, process.env.PATH], env = {} } = {}) {
  const folder = scratch(files);
  const host = await startHost(sandbox(), { cwd: folder.dir, env: { PATH: path.join(delimiter), ...env } });
  const call = async (tool, args, isError) => {
    const result = await host.call(`t__lsp_${tool}`, args);
    const text = textOf(result).replaceAll(join(folder.dir, "/"), "");
    expect(result.isError ?? false, text).toBe(isError);
    return text;
  };
  return {
    ...folder,
    host,
    ask: (tool, args = {}) => call(tool, args, false),
    fails: (tool, args = {}) => call(tool, args, true),
  };
}
