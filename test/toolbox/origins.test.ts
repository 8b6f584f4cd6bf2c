import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { repositoryOf } from "../../src/toolbox/lsp/workspace.ts";
import { toolboxTools } from "../../src/toolbox/toolbox.ts";
import { LocalServer } from "../../src/tools/server.ts";
import { Json } from "../../src/wire/json.ts";
import { Peer } from "../../src/wire/peer.ts";
import { textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

const MOCK_SERVER = join(import.meta.dirname, "lsp/mock-server.mjs");

/** A toolbox in this process, for a user with a home and a `bin` of their own, who starts it in that home. */
function toolboxOf(name, project, variables = {}) {
  const home = sandbox();
  const PATH = [join(home.dir, "bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: home.dir, WHO: name, CLAUDE_PROJECT_DIR: project, ...variables };
  const client = new Peer((message) => void server.peer.receive(message), { notification() {} });
  const origin = { cwd: home.dir, env, userHome: home.dir };
  const server = new LocalServer(toolboxTools(env), origin, (message) => void client.receive(message));
  onTestFinished(() => server.close());
  const call = async (tool, args = {}) =>
    textOf((await client.request("tools/call", Json.of({ name: tool, arguments: args }))).value);
  return { ...home, name, call };
}

function repository() {
  const box = sandbox();
  execFileSync("git", ["init", "-q"], { cwd: box.dir });
  execFileSync("git", ["remote", "add", "origin", "short:app"], { cwd: box.dir });
  return box;
}

describe.skipIf(process.platform === "win32")("two toolboxes in one process, on one project", () => {
  test("each lists the modes of its own OMC_SESSION_ID", async () => {
    const { dir } = repository();
    const both = ["ann", "bob"].map((name) => toolboxOf(name, dir, { OMC_SESSION_ID: name }));
    for (const { name, call } of both) await call("state_write", { mode: "ralph", active: true, session_id: name });
    for (const { name, call } of both) {
      expect(new Set((await call("state_list_active")).match(/\b(ann|bob)\b/g))).toEqual(new Set([name]));
    }
  });

  test("each keeps notes in its own OMC_STATE_DIR, under the name that its own git settings give", async () => {
    const { dir } = repository();
    const both = ["ann", "bob"].map((name) => toolboxOf(name, dir, { OMC_STATE_DIR: "state" }));
    for (const { name, call, write } of both) {
      write(".gitconfig", `[url "file:///${name}/"]\ninsteadOf = short:\n`);
      await call("notepad_write_manual", { content: `by ${name}` });
    }
    for (const { name, call } of both) expect((await call("notepad_read")).match(/by \w+/g)).toEqual([`by ${name}`]);
    const [first, second] = both.map((each) => readdirSync(join(each.dir, "state")));
    expect(first).not.toEqual(second);
    expect(existsSync(join(dir, ".omc"))).toBe(false);
  });

  test("each reads skills, settings, transcripts and ~ in its own home", async () => {
    const { dir } = repository();
    const both = ["ann", "bob"].map((name) => toolboxOf(name, dir));
    for (const { name, write } of both) {
      write(".omc/skills/one.md", `---\nname: one\ndescription: by ${name}\ntriggers: [x]\n---\n`);
      write(".claude/.omc-config.json", JSON.stringify({ agents: { sharedMemory: { enabled: name === "ann" } } }));
      write(".claude/transcripts/one.jsonl", JSON.stringify({ cwd: dir, message: { content: `said by ${name}` } }));
      write("code/one.js", `log("by ${name}");`);
    }
    for (const { name, call } of both) {
      const answers = [
        await call("load_omc_skills_global"),
        await call("session_search", { query: "said" }),
        await call("ast_grep_search", { pattern: "log($A)", language: "javascript", path: "~/code" }),
      ];
      expect(answers.map((answer) => answer.match(/by (ann|bob)/g))).toEqual(answers.map(() => [`by ${name}`]));
      expect(/switched off/.test(await call("shared_memory_list"))).toBe(name === "bob");
    }
  });

  test("each runs the Python of its own virtualenv, with its own variables", async () => {
    const { dir } = repository();
    const both = ["ann", "bob"].map((name) => toolboxOf(name, dir));
    const code = "import os, sys; print(os.environ['WHO'], 'in', sys.prefix)";
    for (const { name, call, dir: home } of both) {
      execFileSync("python3", ["-m", "venv", "--without-pip", home]);
      const answer = await call("python_repl", { action: "execute", researchSessionID: "same", code });
      expect(answer).toContain(`${name} in ${home}`);
    }
  });

  test("each starts the language server on its own PATH, with its own variables", async () => {
    const project = repository();
    project.write("a.c", "one");
    const both = ["ann", "bob"].map((name) => toolboxOf(name, project.dir));
    for (const { name, call, dir, write } of both) {
      const program = write("bin/clangd", `#!/bin/sh\n: >"$0.$WHO"\nexec "${process.execPath}" "${MOCK_SERVER}"\n`);
      execFileSync("chmod", ["+x", program]);
      expect(await call("lsp_hover", { file: "a.c", line: 1, character: 0 })).toMatch(/^one/);
      expect(readdirSync(join(dir, "bin"))).toEqual(["clangd", `clangd.${name}`]);
    }
  });
});

test.skipIf(process.platform === "win32")("a home that is reached through a link is no workspace", async () => {
  const box = sandbox();
  mkdirSync(join(box.dir, "real/.git"), { recursive: true });
  symlinkSync("real", join(box.dir, "link"));
  const notes = join(box.dir, "real/notes");
  expect(repositoryOf(notes, join(box.dir, "real"), { userHome: join(box.dir, "link") })).toBe(notes);
});
