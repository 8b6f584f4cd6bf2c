import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { toolboxTools } from "../../src/toolbox/toolbox.ts";
import { runTool } from "../../src/tools/run.ts";
import { textOf } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";

/** A tool's context for a host whose project is `folder`. Its origin follows the variables that a test stubs. */
export function contextIn(folder, overrides = {}) {
  const origin = { cwd: folder, env: process.env, userHome: homedir() };
  const { signal } = new AbortController();
  return { origin, signal, scope: {}, project: async () => folder, progress() {}, onClose() {}, ...overrides };
}

/** Calls the toolbox in this process, for a host whose project is `folder`. A failure is thrown. */
export function callerIn(folder, signal = new AbortController().signal) {
  return async (name, args = {}) => {
    const tool = toolboxTools(process.env).find((each) => each.name === name);
    const result = await runTool(tool, args, contextIn(folder, { signal }));
    if (result.isError) throw new Error(textOf(result));
    return textOf(result);
  };
}

/** A git repository. `write`, `read`, `json`, `has` and `list` take paths below its `.omc`. */
export function scratchProject() {
  const box = sandbox();
  box.write("app/.git/HEAD", "ref: refs/heads/main\n");
  const root = join(box.dir, "app");
  const path = (name = "") => join(root, ".omc", name);
  const read = (name) => readFileSync(path(name), "utf8");
  return {
    box,
    root,
    path,
    read,
    call: callerIn(root),
    write: (name, content) => box.write(join("app/.omc", name), content),
    /** Saves as oh-my-claudecode does: a new private file, renamed into place. */
    save(name, value) {
      writeFileSync(path(".draft"), JSON.stringify(value, null, 2), { mode: 0o600 });
      renameSync(path(".draft"), path(name));
    },
    json: (name) => JSON.parse(read(name)),
    has: (name) => existsSync(path(name)),
    list: (name) => readdirSync(path(name)),
    /** The text of the damaged file that a result says was kept. */
    kept: (result) => readFileSync(/kept as (.*?damaged-\d+)/.exec(result)[1], "utf8"),
  };
}
