import { maybeSecret } from "../../config/credentials.ts";
import { DEFAULT_SETTINGS } from "../../config/load.ts";
import type { Environment } from "../../config/origin.ts";
import { asValues } from "../entry-forms.ts";
import type { Values } from "../files/document.ts";
import { commandPart, type Part } from "../template.ts";

/** The longest time-out that the config takes. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export function fromOmp({ auth, timeout, requestIdFormat, instructions: _shown, ...common }: Values): Values {
  const { type, credentialId } = asValues(auth);
  const timeoutMs = timeout === 0 ? NO_TIMEOUT_MS : timeout;
  const isLong = typeof timeoutMs === "number" && timeoutMs > DEFAULT_SETTINGS.startTimeoutMs;
  return {
    ...common,
    // omp refreshes its own credential, so the gateway needs no OAuth client for it.
    ...(type === "oauth" && credentialId ? { credentialId, oauth: undefined } : {}),
    timeout: timeoutMs,
    startTimeoutMs: isLong && timeout !== 0 ? timeoutMs : undefined,
    requestIdFormat: requestIdFormat === "number" ? undefined : requestIdFormat,
  };
}

/** In `env` and `headers`, omp runs a value that starts with `!`, and looks up one that is a variable's name. */
export function ompValue(text: string, key: string, env: Environment): Part[] | undefined {
  if (text.startsWith("!")) return [commandPart(text.slice(1).trim())];
  if (!/^[A-Za-z_]\w*$/.test(text)) return undefined;
  if (Object.hasOwn(env, text) && env[text]) return [{ name: text }];
  if (text !== key && !/^[A-Z]+(_[A-Z\d]+)+$/.test(text)) return undefined;
  // The variable may be set where omp runs. If it is not, omp uses the name itself, but a credential must not get that
  // default.
  return [maybeSecret(key, "") || maybeSecret(text, "") ? { name: text } : { name: text, fallback: [text] }];
}

/** Where omp keeps the login for a server whose entry names no credential. */
export function ompCredentialId(url: string): string {
  return `mcp_oauth:profile:default:${url}`;
}
