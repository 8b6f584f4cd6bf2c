import { isAbsolute, join, normalize, resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { Diagnostic } from "vscode-languageserver-protocol";
import { printable } from "../../text/terminal.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { startProcess } from "../../upstreams/stdio/process.ts";
import { withScratchFolder } from "../folders.ts";
import { linesOf } from "./source.ts";
import { waitFor } from "./waiting.ts";

const LIMIT_MS: number = 10 * 60_000;
const FINDING = /^(?:(.+?)\((\d+),(\d+)\): )?(error|warning) (TS\d+): (.*)$/;

export interface Compilation {
  /** Every file that it read. */
  files: Set<string>;
  findings: Map<string, Diagnostic[]>;
}

/** Type-checks the project of the tsconfig.json in `folder`, and writes nothing there. */
export function compile(tsc: string, folder: string, context: ToolContext): Promise<Compilation> {
  const args = ["--project", ".", "--noEmit", "--pretty", "false", "--listFiles", "--incremental"];
  // An incremental project writes its build info even with --noEmit.
  return withScratchFolder(context.origin, async (scratch) => {
    const child = await startProcess(tsc, [...args, "--tsBuildInfoFile", join(scratch, "info.tsbuildinfo")], {
      cwd: folder,
      env: context.origin.env,
    });
    const output = Promise.all([text(child.stdout), text(child.stderr), child.ended]);
    if (!(await waitFor(output, "tsc", context, LIMIT_MS).finally(child.stop))) {
      throw new Error(`tsc did not finish within ${seconds(LIMIT_MS)}`);
    }
    const [stdout, stderr, how] = await output;
    const compilation = parseCompilation(stdout, folder);
    // With findings it exits with 1 or 2. Any other failure cut the check short.
    if (how.endsWith("code 0") || (/code [12]$/.test(how) && compilation.findings.size > 0)) return compilation;
    throw new Error(`tsc ${how}, so nothing is checked:\n${printable(stderr || stdout).slice(-2000)}`.trim());
  });
}

export function parseCompilation(output: string, folder: string): Compilation {
  const files = new Set<string>();
  const findings = new Map<string, Diagnostic[]>();
  let last: Diagnostic | undefined;
  for (const line of linesOf(output)) {
    const match = FINDING.exec(line);
    if (line.startsWith(" ")) {
      if (last) last.message += `\n${line.trim()}`;
    } else if (match) {
      const [, file = "tsconfig.json", row = 1, column = 1, level, code, message = ""] = match;
      const start = { line: +row - 1, character: +column - 1 };
      last = { range: { start, end: start }, severity: level === "error" ? 1 : 2, code, message };
      const path = resolve(folder, file);
      if (!findings.get(path)?.push(last)) findings.set(path, [last]);
    } else if (isAbsolute(line)) files.add(normalize(line));
  }
  return { files, findings };
}
