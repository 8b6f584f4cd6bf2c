import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { messageOf } from "../../text/message.ts";
import { type Adopted, adoptTools } from "../adopt.ts";

/** Runs a module and takes its tools. Throws if it has none to give. */
export async function loadTools(file: string): Promise<Adopted> {
  const namespace = await import(pathToFileURL(file).href).catch((error) => {
    throw new Error(error instanceof SyntaxError ? placed(error, file) : messageOf(error), { cause: error });
  });
  // CommonJS exports arrive as the default export, which is where a compiled `export default` then lies.
  const exported = [namespace.tools, namespace.default?.tools, namespace.default?.default, namespace.default].find(
    (value) => Array.isArray(value) || typeof value === "function",
  );
  const declarations: unknown = typeof exported === "function" ? await exported({ z }) : exported;
  if (!Array.isArray(declarations)) {
    throw new Error("it must export an array of tools, or a function that returns one, by default or as `tools`");
  }
  const adopted = adoptTools(declarations);
  if (adopted.tools.length === 0 && adopted.faults.length > 0) throw new Error(adopted.faults.join("\n"));
  return adopted;
}

/** The error that `import()` gives has no line number. Node's syntax check prints it. */
function placed(error: SyntaxError, file: string): string {
  const check = process.versions.bun ? undefined : spawnSync(process.execPath, ["--check", file], { encoding: "utf8" });
  const line = /:(\d+)\r?\n/.exec(check?.status ? check.stderr : "")?.[1];
  return `${error}${line ? ` (line ${line})` : ""}`;
}
