import { findConfig } from "../../../config/paths.ts";
import type { Account } from "../../../home/tokens.ts";
import { quoted } from "../../../text/shell.ts";
import { LoginRequiredError } from "../../upstream.ts";

/** Names the command that mends it. The user's terminal has neither this process's options nor its environment. */
export function loginRequired({ name, file, origin }: Account, cause: string, scope?: string): LoginRequiredError {
  const config = file !== findConfig(undefined, { ...origin, env: {} }) && file;
  const options = [...(config ? ["--config", quoted(config)] : []), ...(scope ? [`--scope=${quoted(scope)}`] : [])];
  if (origin.user !== undefined) options.push(`--user=${quoted(origin.user)}`);
  const who = origin.user === undefined ? "The user" : "Whoever runs this gateway";
  const words = name.startsWith("-") ? [...options, "--", quoted(name)] : [quoted(name), ...options];
  const home = origin.env.MCP_FACADE_HOME ? `, with MCP_FACADE_HOME set to ${origin.home}` : "";
  return new LoginRequiredError(
    `${cause}. ${who} should run this in a terminal${home}:\nmcp-facade login ${words.join(" ")}`,
  );
}
