import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { isRunning, ROOT, sandbox } from "../support/sandbox.ts";
import { INSTALLED } from "./lsp/project.ts";

const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const LIBRARY = pathToFileURL(join(ROOT, exports["."].import ?? exports["."].default));
const PROGRAM = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { createToolboxServer } from "${LIBRARY}";
const [near, far] = InMemoryTransport.createLinkedPair();
await createToolboxServer({ project: process.argv[1] }).connect(far);
const client = new Client({ name: "test", version: "1" });
await client.connect(near);
const code = "import os; file = open('out', 'w'); file.write('kept'); print('pid', os.getpid())";
for (const [name, args] of [
  ["python_repl", { action: "execute", researchSessionID: "s", code }],
  ["lsp_hover", { file: "a.py", line: 1, character: 0 }],
]) console.log((await client.callTool({ name, arguments: args })).content[0].text);
`;

test("a program that never closes its server still ends, and stops Python in good order", async () => {
  const box = sandbox();
  box.write("a.py", "answer = 42\n");
  const env = { ...box.env, PATH: [INSTALLED, process.env.PATH].join(delimiter) };
  const args = ["--input-type=module", "--eval", PROGRAM, box.dir];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT, env, timeout: 25_000 });
  expect(stdout).toContain("answer: Literal[42]");
  expect(readFileSync(join(box.dir, "out"), "utf8")).toBe("kept");
  expect(isRunning(Number(/pid (\d+)/.exec(stdout)[1]))).toBe(false);
});
