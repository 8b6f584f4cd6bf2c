import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { pathIn } from "../../src/toolbox/omc/confine.ts";
import { findProject } from "../../src/toolbox/omc/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { callerIn, contextIn, scratchProject } from "./scratch-project.ts";

afterEach(() => vi.unstubAllEnvs());

const SETTINGS = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"];
const git = (cwd, ...args) =>
  execFileSync("git", [...SETTINGS.flatMap((each) => ["-c", each]), ...args], { cwd, stdio: "pipe" });
const omcOf = async (folder, given) => (await findProject(contextIn(folder), given)).omc;
const hash = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

function folderIn(parent, name) {
  mkdirSync(join(parent, name), { recursive: true });
  return join(parent, name);
}

function repository(parent, name) {
  const root = folderIn(parent, name);
  git(root, "init");
  git(root, "commit", "--allow-empty", "-m", "Start");
  return root;
}

function atHome() {
  const box = sandbox();
  vi.stubEnv("HOME", box.dir).stubEnv("USERPROFILE", box.dir);
  return box;
}

test("a subfolder and a submodule's submodule belong to the outermost repository; a work tree and a nested clone don't", async () => {
  const { dir } = sandbox();
  const [app, library, inner] = ["app", "library", "inner"].map((name) => repository(dir, name));
  git(library, "submodule", "add", inner, "deep");
  git(library, "commit", "-m", "Add");
  git(app, "submodule", "add", library, "vendor/my lib");
  git(app, "submodule", "update", "--init", "--recursive");
  git(app, "worktree", "add", join(app, "tree"));
  const clone = repository(app, "clone");

  expect(await omcOf(folderIn(app, "src/a"))).toBe(join(app, ".omc"));
  expect(await omcOf(join(app, "vendor/my lib/deep"))).toBe(join(app, ".omc"));
  expect(await omcOf(app, "tree")).toBe(join(app, "tree/.omc"));
  expect(await omcOf(clone)).toBe(join(clone, ".omc"));
});

test("a workspace marker joins repositories, except in a hidden folder or at home", async () => {
  const box = atHome();
  box.write(".omc-workspace", "");
  const [work, hidden] = ["work", ".cache"].map((name) => dirname(box.write(`${name}/.omc-workspace`, "")));
  expect(await omcOf(repository(work, "a"))).toBe(join(work, ".omc"));
  expect(await omcOf(repository(hidden, "a"))).toBe(join(hidden, "a/.omc"));
  expect(await omcOf(repository(box.dir, "b"))).toBe(join(box.dir, "b/.omc"));
});

test("OMC_STATE_DIR names a folder by the origin, else the path, and work trees share it", async () => {
  const box = sandbox();
  vi.stubEnv("OMC_STATE_DIR", box.dir);
  const app = repository(box.dir, "my.app");
  expect(await omcOf(app)).toBe(join(box.dir, `my_app-${hash(app)}`));
  git(app, "remote", "add", "origin", "https://example.com/app.git");
  git(app, "worktree", "add", join(box.dir, "tree"));
  for (const folder of [app, join(box.dir, "tree")]) {
    expect(await omcOf(folder)).toBe(join(box.dir, `my_app-${hash("https://example.com/app.git")}`));
  }
  const work = dirname(box.write("work/.omc-workspace", { id: "team one" }));
  expect(await omcOf(work)).toBe(join(box.dir, `team_one-${hash("team_one")}`));
});

test("a workingDirectory in another repository means that repository, and a missing one fails", async () => {
  const [own, other] = [scratchProject(), scratchProject()];
  const result = await own.call("notepad_write_manual", { content: "theirs", workingDirectory: other.root });
  expect(result).toContain(other.path("notepad.md"));
  expect(other.read("notepad.md")).toContain("theirs");
  await expect(own.call("notepad_write_manual", { content: "x", workingDirectory: "typo" })).rejects.toThrow(
    "not a folder",
  );
  expect(own.has("")).toBe(false);
});

test("at home or at the top of the disk, workingDirectory is asked for, even if home is a repository", async () => {
  const { dir } = atHome();
  git(dir, "init");
  for (const folder of [dir, parse(dir).root]) await expect(omcOf(folder)).rejects.toThrow("workingDirectory");
  expect(await omcOf(dir, folderIn(dir, "notes"))).toBe(join(dir, "notes/.omc"));
});

test("outside git each project writes its own files, and the common ones can still be read", async () => {
  const box = atHome();
  const common = box.write(".omc/notepad.md", "## MANUAL\nearlier\n");
  const [a, b] = ["a", "b"].map((name) => callerIn(folderIn(box.dir, name)));
  folderIn(box.dir, "a/sub");

  expect(await a("notepad_write_manual", { content: "only-a", workingDirectory: "sub" })).toContain(
    join(box.dir, "a/.omc"),
  );
  expect(await a("notepad_read")).toMatch(/only-a.*common to all/s);
  expect(await b("notepad_read")).toMatch(/earlier.*common to all/s);
  expect(await b("notepad_read")).not.toContain("only-a");
  expect(await a("notepad_read", { workingDirectory: "~" })).toContain("earlier");
  expect(readFileSync(common, "utf8")).toBe("## MANUAL\nearlier\n");
});

test("outside git, a session that was begun in the common folder goes on there", async () => {
  const box = atHome();
  const file = box.write(".omc/state/sessions/s/team-state.json", { active: true });
  const call = callerIn(folderIn(box.dir, "a"));
  await call("state_write", { mode: "team", session_id: "s", iteration: 2 });
  expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({ active: true, iteration: 2 });
  await call("state_clear", { mode: "team", session_id: "s" });
  expect(existsSync(file)).toBe(false);
});

test.for(["..", ".", "", "a/b", "a\\b", "a\0"])("%j is no file name", (name) => {
  expect(() => pathIn("/folder", name)).toThrow("cannot be used");
});

test.for([
  ["", "notepad_write_manual", { content: "x" }],
  ["state", "state_write", { mode: "ralph" }],
  ["state/sessions/s", "state_write", { mode: "ralph", session_id: "s" }],
  ["state/shared-memory/n", "shared_memory_write", { namespace: "n", key: "k", value: 1 }],
  ["state/shared-memory/n", "shared_memory_delete", { namespace: "n", key: "secret" }],
  ["notepad.md", "notepad_write_manual", { content: "x" }],
  ["notepad.md", "notepad_read", {}],
  ["project-memory.json", "project_memory_write", { memory: {} }],
])("a link at .omc/%s doesn't lead %s outside", async ([link, tool, args]) => {
  const project = scratchProject();
  const secret = project.box.write("outside/secret.json", "{}");
  mkdirSync(dirname(project.path(link)), { recursive: true });
  symlinkSync(link.includes(".") ? secret : dirname(secret), project.path(link));
  await expect(project.call(tool, args)).rejects.toThrow("symbolic link that leads outside");
  expect(readdirSync(dirname(secret))).toEqual(["secret.json"]);
  expect(readFileSync(secret, "utf8")).toBe("{}");
});

test("a link within the folder is followed, and one to nowhere is not", async () => {
  const project = scratchProject();
  symlinkSync(project.write("real.md", ""), project.path("notepad.md"));
  symlinkSync(join(project.box.dir, "new.json"), project.path("project-memory.json"));
  await project.call("notepad_write_manual", { content: "through" });
  expect(project.read("real.md")).toContain("through");
  await expect(project.call("project_memory_write", { memory: {} })).rejects.toThrow("leads nowhere");
});
