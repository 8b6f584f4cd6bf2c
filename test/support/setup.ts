import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, vi } from "vitest";
import { WINDOWS } from "./platform.ts";
import "./wine.cjs";

// Each test file gets its own home and temp folder, so that no test can touch the user's settings.
// The native call also spells out a short name of Windows, such as RUNNER~1.
const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "facade-test-")));
for (const name of Object.keys(process.env)) {
  if (/^(MCP_FACADE_|OMC_|OMX_|CLAUDE_|CODEX_|XDG_)/.test(name)) delete process.env[name];
}
process.env.TMPDIR = scratch;
process.env.HOME = process.env.USERPROFILE = mkdtempSync(join(scratch, "home-"));
if (WINDOWS) {
  process.env.TEMP = process.env.TMP = scratch;
  process.env.APPDATA = join(process.env.HOME, "AppData/Roaming");
  process.env.LOCALAPPDATA = join(process.env.HOME, "AppData/Local");
}
afterAll(async () => {
  const remove = () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  // Windows keeps the folder of a process that is still on its way out.
  if (WINDOWS) await vi.waitFor(remove, 5000).catch(() => {});
  else remove();
});

fc.configureGlobal({ seed: 20_260_728, numRuns: 200 });
