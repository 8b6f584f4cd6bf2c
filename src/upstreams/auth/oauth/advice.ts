import { parseArgs } from "node:util";
import { facadeHome, findConfig } from "../../../config/paths.ts";
import { LoginRequiredError } from "../../upstream.ts";
import type { Account } from "./account.ts";

/** Names the command that mends it. The user's terminal has neither this process's options nor its environment. */
export function loginRequired({ name }: Account, cause: string, scope?: string): LoginRequiredError {
  const config = namedConfig();
  const options = [...(config ? ["--config", quoted(config)] : []), ...(scope ? [`--scope=${quoted(scope)}`] : [])];
  const words = name.startsWith("-") ? [...options, "--", quoted(name)] : [quoted(name), ...options];
  const home = process.env.MCP_FACADE_HOME ? `, with MCP_FACADE_HOME set to ${facadeHome()}` : "";
  return new LoginRequiredError(
    `${cause}. The user should run this in a terminal${home}:\nmcp-facade login ${words.join(" ")}`,
  );
}

function namedConfig(): string | undefined {
  const { config } = parseArgs({ options: { config: { type: "string" } }, strict: false }).values;
  if (typeof config === "string") return findConfig(config);
  return process.env.MCP_FACADE_CONFIG ? findConfig() : undefined;
}

/** One word for the shell. Scopes come from the server, and must stay text. */
function quoted(word: string): string {
  if (/^[\w./:-]+$/.test(word)) return word;
  // cmd.exe and PowerShell have no common way to escape these.
  if (process.platform === "win32") return `"${word.replace(/["%!$`\u201c-\u201e]/g, "_")}"`;
  return `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}
