import { existsSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { isRecord } from "../../text/record.ts";
import { ConfigError } from "../error.ts";
import { absolutePath, type Origin } from "../origin.ts";
import { WatchedFile } from "../watched-file.ts";
import { repositoryOf } from "./root.ts";
import { Source } from "./source.ts";

/** The names of the servers that Claude Code keeps for this project in the user's own file: its "local" scope. */
export function localScope(root: string, origin: Origin): Source<string[]> {
  const path = join(absolutePath(origin.env.CLAUDE_CONFIG_DIR || "~", origin), ".claude.json");
  const folders = [origin.cwd, ...(existsSync(join(root, ".git")) ? [root, repositoryOf(root)] : [])];
  const keys = [...new Set(folders.map((folder) => folder.replaceAll(sep, "/")))];
  // Claude Code saves this file all the time, and only a change of the names is to count as a change.
  const read = (): string => {
    try {
      const bytes = readFileSync(path);
      return bytes.length === 0 ? "" : JSON.stringify(namesIn(bytes, keys));
    } catch (error) {
      // The parser's own message would quote the file, which holds secrets.
      const cause = error instanceof SyntaxError ? "it is not valid JSON" : (error as Error).message;
      throw new ConfigError(`${path}: cannot be read (${cause})`);
    }
  };
  return new Source(new WatchedFile(path, read), root, JSON.parse);
}

function namesIn(bytes: Buffer, keys: string[]): string[] {
  const projects = projectsByLayout(bytes, keys) ?? projectsByParsing(bytes, keys);
  return projects.flatMap((each) => (isRecord(each) && isRecord(each.mcpServers) ? Object.keys(each.mcpServers) : []));
}

/** The file can take megabytes. While it is whole and indented as Claude Code saves it, only these parts are parsed. */
function projectsByLayout(bytes: Buffer, keys: string[]): unknown[] | undefined {
  const start = bytes.indexOf('\n  "projects": {\n    "');
  if (start < 0 || !/\n}\s*$/.test(bytes.subarray(-8).toString())) return undefined;
  try {
    return keys.map((key) => {
      const label = Buffer.from(`\n    ${JSON.stringify(key)}:`);
      const at = bytes.indexOf(label, start);
      if (at < 0) return undefined;
      return JSON.parse(bytes.toString("utf8", at + label.length, bytes.indexOf("\n    }", at) + "\n    }".length));
    });
  } catch {
    return undefined;
  }
}

function projectsByParsing(bytes: Buffer, keys: string[]): unknown[] {
  const file = JSON.parse(new TextDecoder().decode(bytes));
  return keys.map((key) => file?.projects?.[key]);
}
