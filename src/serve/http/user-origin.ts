import { caseless } from "../../config/caseless.ts";
import type { Origin } from "../../config/origin.ts";
import { folderOf } from "../../home/files.ts";

/** The ways into the operator's own login session, which a server would otherwise inherit unasked. */
const OPERATORS_OWN = /^(SSH_AUTH_SOCK|(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|CLAUDE_PROJECT_DIR)$/i;

/** The origin of one user of `serve`. Their servers start in a folder of their own, and in no project. */
export function userOrigin(operator: Origin, user: string, countProcess?: Origin["countProcess"]): Origin {
  const env = caseless({ ...operator.env });
  const forwarded = new Map(operator.forwarded);
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || !OPERATORS_OWN.test(name)) continue;
    forwarded.set(name, value);
    delete env[name];
  }
  const warn = (message: string): void => operator.warn(`user ${JSON.stringify(user)}: ${message}`);
  const origin = { ...operator, env, forwarded, user, warn, countProcess };
  return { ...origin, cwd: folderOf(origin, "neutral") };
}
