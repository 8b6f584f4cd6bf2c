import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FACADE, ROOT } from "../support/sandbox.ts";
import { scratchProject } from "./scratch-project.ts";

test.skipIf(process.platform === "win32")(
  "the documented SessionStart hook prints Priority Context and directives",
  async () => {
    const { box, root, call } = scratchProject();
    const [, settings] = /```json\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/toolbox/memory.md"), "utf8"));
    const runHooks = () =>
      JSON.parse(settings).hooks.SessionStart[0].hooks.map(({ command }) =>
        execSync(command.replace("mcp-facade", `"${process.execPath}" "${FACADE}"`), {
          cwd: box.dir,
          env: { ...box.env, CLAUDE_PROJECT_DIR: root },
          encoding: "utf8",
        }),
      );

    expect(runHooks()).toEqual([expect.stringContaining("no notepad"), expect.stringContaining("no project memory")]);
    await call("notepad_write_priority", { content: "Mind the index" });
    await call("project_memory_add_directive", { directive: "Never force-push" });
    expect(runHooks()).toEqual([
      expect.stringContaining("Mind the index"),
      expect.stringContaining("Never force-push"),
    ]);
  },
);
