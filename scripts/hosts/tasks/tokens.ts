// Counts the tokens of whole tasks in each host and set-up, and prints them as JSON for the benchmark.
// main.ts starts this as `tokens.ts MODULES SCRATCH`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { applyEdits, modify } from "jsonc-parser";
import { claudeCodeDriver } from "./claude-code.ts";
import { codexDriver } from "./codex.ts";
import type { Driver, Script } from "./driver.ts";
import { byBothSearches, byDiscover, byHostSearch, GATEWAY, showsMetaTools } from "./scripts.ts";
import { serverEntries } from "./servers.ts";
import { resetProject, startServices, type Task, tasksIn } from "./tasks.ts";
import { type User, withUser } from "./user.ts";

/** For each task, the tokens by which each of its requests exceeds a request with no MCP server. */
type Added = number[][];

export interface HostTokens {
  host: string;
  version: string;
  /** The tokens of a request with no MCP server. */
  bare: number;
  tasks: string[];
  /** The first has no gateway, and the second is what `import` leaves. */
  setUps: { name: string; added: Added }[];
}

const [modules = "", scratch = ""] = process.argv.slice(2);
const services = await startServices();
const reports: HostTokens[] = await Promise.all(
  [claudeCodeDriver, codexDriver].map((driver) =>
    withUser(driver, modules, join(scratch, "tokens", driver.id), (user) => measure(driver, user)),
  ),
).finally(services.close);
console.log(JSON.stringify(reports));

async function measure(driver: Driver, user: User): Promise<HostTokens> {
  const tasks = tasksIn(user.project);
  user.write(driver.files({}));
  const bare = countTokens((await user.prompt([])).join(""));
  const run = async (servers: string[], script: (task: Task, firstRequest: string) => Script): Promise<Added> => {
    const added: Added = [];
    for (const task of tasks) {
      resetProject(user.project);
      const requests = await user.prompt(servers, (first) => script(task, first));
      added.push(requests.map((request) => countTokens(request) - bare));
      console.error(`${driver.id}: ${task.title}: ${added.at(-1)?.join(" + ")}`);
    }
    return added;
  };

  const entries = serverEntries(modules, user.project, services.origin);
  user.write(driver.files(entries));
  const setUps = new Map<string, Added>();
  setUps.set("No gateway", await run(Object.keys(entries), (task, first) => byHostSearch(driver, task, first)));

  const config = join(user.home, "facade.servers.json");
  await user.facade("import", "--host", driver.id, "--config", config, "--yes");
  const byMetaTools = (task: Task, first: string): Script =>
    showsMetaTools(driver, first) ? byDiscover(task) : byBothSearches(driver, task);
  setUps.set("After `import`", await run([GATEWAY], byMetaTools));

  if (driver === codexDriver) {
    setUps.set("The same, looking them up first", await run([GATEWAY], (task) => byBothSearches(driver, task)));
    const file = join(user.home, ".codex/config.toml");
    const [entry, text] = [`[mcp_servers.${GATEWAY}]`, readFileSync(file, "utf8")];
    writeFileSync(file, text.replace(entry, `${entry}\nomit_tools_from = ["deferred"]`));
    setUps.set("With `omit_tools_from`", await run([GATEWAY], byMetaTools));
    writeFileSync(file, text);
  }

  const imported = readFileSync(config, "utf8");
  writeFileSync(config, applyEdits(imported, modify(imported, ["$profiles", driver.id, "used"], ["*"], {})));
  setUps.set("Every tool listed", await run([GATEWAY], (task, first) => byHostSearch(driver, task, first, true)));
  return {
    host: driver === codexDriver ? "Codex" : "Claude Code",
    version: JSON.parse(readFileSync(join(modules, driver.host.package, "package.json"), "utf8")).version,
    bare,
    tasks: tasks.map(({ title }) => title),
    setUps: [...setUps].map(([name, added]) => ({ name, added })),
  };
}
