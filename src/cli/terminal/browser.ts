import { once } from "node:events";
import { existsSync } from "node:fs";
import spawn from "cross-spawn";
import open from "open";

/** Opens a page in `$BROWSER`, else in the system's browser. Unlike our other children, it is to outlive us. */
export async function openBrowser({ href }: URL): Promise<void> {
  const browser = process.env.BROWSER?.trim();
  if (!browser) {
    await open(href);
    return;
  }
  const [command = browser, ...args] = existsSync(browser) ? [browser] : wordsOf(browser);
  const template = args.some((arg) => arg.includes("%s")) ? args : [...args, "%s"];
  const child = spawn(
    command,
    template.map((arg) => arg.replace("%s", () => href)),
    { detached: true, stdio: "ignore" },
  );
  child.unref();
  await once(child, "spawn");
}

/** Double quotes keep a word together, as a path in `C:\Program Files` needs. */
function wordsOf(line: string): string[] {
  return (line.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replaceAll('"', ""));
}
