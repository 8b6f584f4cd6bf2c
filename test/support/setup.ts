import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";

// Each test file gets its own home and temp folder, so that no test can touch the user's settings.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "facade-test-")));
for (const name of Object.keys(process.env)) {
  if (/^(MCP_FACADE_|OMC_|OMX_|CLAUDE_|CODEX_|XDG_)/.test(name)) delete process.env[name];
}
process.env.TMPDIR = scratch;
process.env.HOME = process.env.USERPROFILE = mkdtempSync(join(scratch, "home-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

fc.configureGlobal({ seed: 20_260_728, numRuns: 200 });
