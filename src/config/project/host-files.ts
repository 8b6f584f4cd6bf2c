import { join } from "node:path";
import { member, parseJsonc } from "../jsonc.ts";
import type { Origin } from "../origin.ts";
import { foldersUpTo } from "./root.ts";

/** For each host's profile, the project files whose servers that host prefers to the user's own. */
export const HOST_PROJECT_FILES: ReadonlyMap<string, string[]> = new Map([
  ["claude-code", [".mcp.json"]],
  ["cursor", [".cursor/mcp.json"]],
  ["vscode", [".vscode/mcp.json", ".mcp.json"]],
  ["codex", [".codex/config.toml"]],
  ["gemini", [".gemini/settings.json"]],
  ["windsurf", [".devin/mcp_config.json"]],
  ["zed", [".zed/settings.json"]],
  ["opencode", ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"]],
  ["omp", [".omp/mcp.json", ".omp/.mcp.json"]],
]);

const SECTIONS = ["mcpServers", "servers", "context_servers", "mcp"];
/** Comments and strings come first, so that nothing inside them is taken for structure. */
const TOML_TOKEN = /#.*|"""(?:[^\\]|\\[\s\S])*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w-]+|[[\]{}=,\n]/g;

/** The paths at which the profile's host would look. */
export function hostFilesOf(profile: string | undefined, root: string, { cwd, userHome }: Origin): string[] {
  const names = HOST_PROJECT_FILES.get(profile ?? "") ?? [];
  // Claude Code looks in every folder above. For the others, a file in the user's home is no project's.
  const folders =
    profile === "claude-code" ? foldersUpTo(cwd) : foldersUpTo(cwd, root).filter((each) => each !== userHome);
  return folders.flatMap((folder) => names.map((name) => join(folder, name)));
}

/** The names of the servers in a host's file. */
export function serverNamesIn(text: string, file: string): string[] {
  if (file.endsWith(".toml")) return namesInToml(text);
  const root = parseJsonc(text, file);
  const sections = [...SECTIONS.map((key) => member(root, key)), member(member(root, "mcp"), "servers")];
  return sections.flatMap((section) => section?.children.map(({ key }) => key) ?? []);
}

/** Follows only the keys, since loading a TOML parser would slow every start. */
function namesInToml(text: string): string[] {
  const names: string[] = [];
  let table: string[] = [];
  /** The path of each inline table or list that is open. */
  const open: string[][] = [];
  let key: string[] = [];
  let assigned: string[] | undefined;
  const note = (path: string[]): string[] => {
    if (path[0] === "mcp_servers" && path[1]) names.push(path[1]);
    key = [];
    return path;
  };
  for (const [token] of text.matchAll(TOML_TOKEN)) {
    if (token === "=") assigned = note([...(open.at(-1) ?? table), ...key]);
    else if (token === "{" || (token === "[" && (assigned || open.length > 0))) {
      open.push(assigned ?? [""]);
      assigned = undefined;
    } else if ((token === "}" || token === "]") && open.length > 0) open.pop();
    else if (token === "]" && key.length > 0) table = note(key);
    else if (token === "\n" || token === ",") [key, assigned] = [[], undefined];
    else if (/^["'\w-]/.test(token)) key.push(token.replace(/^["']|["']$/g, ""));
    if (token === "{") key = [];
  }
  return names;
}
