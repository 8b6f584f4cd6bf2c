import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { ROOT } from "./build-plugins.ts";

// An `import` would have Node scan all 9 MB of the compiler for its exports.
const ts: typeof import("typescript") = createRequire(import.meta.url)("typescript");
const OWN_IMPORT = /"(\.[^"]*)\.ts"/g;

/**
 * Writes the .d.ts of a file below src/, and of those that it names in turn. Each is made from its own text alone,
 * which is many times quicker than checking the program, and needs a written type on every export.
 */
export function writeDeclarations(entry: string, folder: string): void {
  const files = new Set([entry]);
  for (const file of files) {
    const source = readFileSync(join(ROOT, "src", file), "utf8");
    const { outputText, diagnostics } = ts.transpileDeclaration(source, { fileName: file, reportDiagnostics: true });
    const [fault] = diagnostics ?? [];
    if (fault) throw new Error(`src/${file}: ${ts.flattenDiagnosticMessageText(fault.messageText, "\n")}`);
    for (const [, path] of outputText.matchAll(OWN_IMPORT)) files.add(join(dirname(file), `${path}.ts`));
    const target = join(folder, file.replace(/\.ts$/, ".d.ts"));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, outputText.replace(OWN_IMPORT, '"$1.js"'));
  }
}
