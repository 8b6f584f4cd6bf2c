import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Program, ToolCall } from "./connection.ts";
import { ROOT, scratchHome } from "./home.ts";
import { versionAt } from "./peers.ts";

/** A real server, with a call that needs no network and the text that its result must hold. */
export interface RealServer {
  name: string;
  version: string;
  byNode: Program;
  byNpx: Program;
  /** What it needs beyond the scratch home's variables. */
  env: Record<string, string>;
  call: ToolCall;
  expected: string;
}

const CACHE: string = join(ROOT, "node_modules/.cache/bench-npm");
const KINDS = ["memory", "everything", "filesystem"] as const;
const packageOf = (kind: string): string => `@modelcontextprotocol/server-${kind}`;
const folderOf = (kind: string): string => join(ROOT, "node_modules", packageOf(kind));

/** Two of each reference server that this project is tested with. npm finds them without a registry. */
export function realServers({ dir, node, write }: ReturnType<typeof scratchHome>): RealServer[] {
  const registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();
  fillCache();
  write(".npmrc", `offline=true\nupdate-notifier=false\nregistry=${registry}\ncache=${CACHE}\n`);
  return [1, 2].flatMap((number) =>
    KINDS.map((kind): RealServer => {
      const name = `${kind}${number}`;
      const entity = { type: "entity", name, entityType: "note", observations: [] };
      const env: RealServer["env"] =
        kind === "memory" ? { MEMORY_FILE_PATH: write(`${name}.jsonl`, JSON.stringify(entity)) } : {};
      const args = kind === "filesystem" ? [dir] : [];
      const call = {
        memory: { name: "read_graph", arguments: {} },
        everything: { name: "echo", arguments: { message: name } },
        filesystem: { name: "read_text_file", arguments: { path: write(`${name}.txt`, name) } },
      }[kind];
      const program = node(join(folderOf(kind), "dist/index.js"), ...args);
      const byNode = { ...program, env: { ...program.env, ...env } };
      const version = versionAt(folderOf(kind));
      const byNpx = { ...byNode, command: "npx", args: ["-y", `${packageOf(kind)}@${version}`, ...args] };
      return { name, version, byNode, byNpx, env, call, expected: name };
    }),
  );
}

function fillCache(): void {
  for (const kind of KINDS) {
    const version = versionAt(folderOf(kind));
    const done = join(CACHE, `${kind}@${version}`);
    if (existsSync(done)) continue;
    const { dir: cwd } = scratchHome();
    const flags = ["--prefix", cwd, "--cache", CACHE, "--ignore-scripts", "--no-audit", "--no-fund"];
    const spec = `${packageOf(kind)}@${version}`;
    // Each asks the registry for another description of the package.
    execFileSync("npm", ["exec", ...flags, "--yes", "--package", spec, "--", "node", "--version"], { cwd });
    execFileSync("npm", ["install", ...flags, spec], { cwd });
    writeFileSync(done, "");
  }
}
