import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { messageOf } from "../../text/message.ts";
import { type CheckedTools, checkDeclarations } from "../declarations.ts";

/** What Bun throws for a file that it cannot parse. */
interface BuildMessage {
  name: string;
  position?: { line: number };
}

/** Imports a module and checks its tools. Throws if it cannot be loaded, or if every declaration is malformed. */
export async function loadTools(file: string): Promise<CheckedTools> {
  const namespace = await import(pathToFileURL(file).href).catch((error) => {
    throw new Error(describeImportError(error, file), { cause: error });
  });
  // CommonJS exports arrive as the default export, so a compiled `export default` is at `default.default`.
  const exported = [namespace.tools, namespace.default?.tools, namespace.default?.default, namespace.default].find(
    (value) => Array.isArray(value) || typeof value === "function",
  );
  const declarations: unknown = typeof exported === "function" ? await exported({ z }) : exported;
  if (!Array.isArray(declarations)) {
    throw new Error("it must export an array of tools, or a function that returns one, by default or as `tools`");
  }
  const checked = checkDeclarations(declarations);
  if (checked.tools.length === 0 && checked.faults.length > 0) throw new Error(checked.faults.join("\n"));
  return checked;
}

/** Adds the line to a syntax error. Bun's error holds it, and for Node only a syntax check prints it. */
function describeImportError(error: unknown, file: string): string {
  const first = (error instanceof AggregateError ? error.errors[0] : error) as BuildMessage | null;
  if (first?.name === "BuildMessage" && first.position)
    return `SyntaxError: ${messageOf(first)} (line ${first.position.line})`;
  if (!(error instanceof SyntaxError) || process.versions.bun) return messageOf(error);
  const check = spawnSync(process.execPath, ["--check", file], { encoding: "utf8" });
  const line = /:(\d+)\r?\n/.exec(check.status ? check.stderr : "")?.[1];
  return `${error}${line ? ` (line ${line})` : ""}`;
}
