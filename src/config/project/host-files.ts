import { join } from "node:path";
import { member, parseJsonc } from "../jsonc.ts";
import type { Origin } from "../origin.ts";
import type { Config, Withheld } from "../types.ts";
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

/** Hides the user's servers that a host's own project file has too, since that host would have used the project's. */
export function hideBehind(config: Config, file: string, names: string[]): Config {
  const taken = new Set(names.map((name) => name.toLowerCase()));
  const hidden = config.servers
    .filter((server) => server.file !== config.project || !server.file)
    .filter(({ name }) => taken.has(name.toLowerCase()));
  const reason =
    `is hidden in this project, because ${file} has a server of that name. Use the host's own tools for that one. ` +
    "To have both, the user can rename either.";
  const withheld = hidden.map(({ name, profiles }): Withheld => ({ name, state: "hidden", reason, profiles }));
  const servers = config.servers.filter((server) => !hidden.includes(server));
  return { ...config, servers, withheld: [...config.withheld, ...withheld] };
}
