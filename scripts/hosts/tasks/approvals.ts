// Checks in each host that `import` keeps what is approved and what is not. main.ts starts this as `approvals.ts MODULES SCRATCH`.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { check } from "../check.ts";
import { claudeCodeDriver } from "./claude-code.ts";
import { codexDriver } from "./codex.ts";
import type { Driver, Script, ServerCall } from "./driver.ts";
import { GATEWAY, gateway, nameOf, routeOf } from "./scripts.ts";
import { serverEntries } from "./servers.ts";
import { type User, withUser } from "./user.ts";

/** With no terminal, a call that the host would ask about is refused. So a call ran unasked if its result has `proof`. */
interface Probe extends ServerCall {
  kind: string;
  proof: string;
}

const RULES = {
  allow: ["memory/delete_entities", "filesystem/read_multiple_files"],
  ask: ["filesystem/read_text_file", "memory/create_relations"],
};
const LAST_LINE = "The end of the long file";

const [modules = "", scratch = ""] = process.argv.slice(2);
for (const driver of [claudeCodeDriver, codexDriver])
  await withUser(driver, modules, join(scratch, "approvals", driver.id), (user) => trial(driver, user));

async function trial(driver: Driver, user: User): Promise<void> {
  console.log(`\nApprovals in ${driver.host.package}`);
  const { filesystem, memory } = serverEntries(modules, user.project, "");
  const files = driver.files({ ...(filesystem && { filesystem }), ...(memory && { memory }) }, RULES);
  user.write(files);
  const probes = probesIn(user.project);
  const ranUnasked = async (servers: string[], route: (probe: Probe) => Script<string>): Promise<Set<Probe>> => {
    const ran = new Set<Probe>();
    const script = function* (): Script {
      for (const probe of probes) if ((yield* route(probe)).includes(probe.proof)) ran.add(probe);
    };
    writeFileSync(join(user.project, "memory.jsonl"), "");
    await user.prompt(servers, script, false);
    return ran;
  };
  const directly = (): Promise<Set<Probe>> =>
    ranUnasked(["filesystem", "memory"], function* (probe) {
      return yield [probe];
    });
  const kinds = (ran: Set<Probe>): string[] => [...ran].map(({ kind }) => kind);

  const before = await directly();
  check(
    "with no gateway, some run unasked and some do not",
    before.size > 0 && before.size < probes.length,
    kinds(before),
  );
  const texts = (): string[] => Object.keys(files).map((name) => readFileSync(join(user.home, name), "utf8"));
  const original = texts();
  await user.facade("import", "--host", driver.id, "--yes");

  const gatewayHome = join(user.home, ".omp/agent/mcp-facade");
  const catalogs = (): string[] => readdirSync(join(gatewayHome, "catalogs"));
  const searching = function* (): Script {
    yield [gateway("discover", { query: "read" })];
  };
  // Codex offers servers a capability of its own, so its first window has to ask them again.
  if (driver === codexDriver) await user.prompt([GATEWAY], searching, false);
  const fetched = catalogs();
  await user.prompt([GATEWAY], searching, false);
  check("a new window lists and searches with the stored catalogs", `${catalogs()}` === `${fetched}`, catalogs());

  const after = await ranUnasked([GATEWAY], asAdvised);
  for (const probe of probes) {
    const claim = `${probe.kind} still ${before.has(probe) ? "runs unasked" : "asks"}`;
    check(claim, after.has(probe) === before.has(probe), kinds(after));
  }
  const viaCall = await ranUnasked([GATEWAY], through("call"));
  check("`call` is not approved", viaCall.size === 0, kinds(viaCall));
  const viaRead = kinds(await ranUnasked([GATEWAY], through("facade__read")));
  check(
    "`facade__read` runs nothing that asked",
    viaRead.every((kind) => kinds(before).includes(kind)),
    viaRead,
  );
  await user.prompt([GATEWAY], () => longResult(user.project), false);

  await user.facade("import", "--undo", "--yes");
  // Claude Code keeps its own state beside its servers, and rewrites that at each start.
  const servers = (text: string): string =>
    text.includes('"mcpServers"') ? JSON.stringify(JSON.parse(text).mcpServers) : text;
  check("undo restores the host's files", `${texts().map(servers)}` === `${original.map(servers)}`, texts());
  const config = join(gatewayHome, "facade.servers.json");
  check("and removes the config that the import made", !existsSync(config), config);
}

function* asAdvised(probe: ServerCall): Script<string> {
  const hits = yield [gateway("discover", { query: nameOf(probe) })];
  const line = hits.split("\n").find((each) => each.startsWith(`${nameOf(probe)}(`));
  if (!line) throw new Error(`discover did not show ${nameOf(probe)}: ${hits}`);
  return yield [routeOf(probe, line)];
}

function through(tool: string): (probe: Probe) => Script<string> {
  return function* (probe) {
    return yield [gateway(tool, { tool: nameOf(probe), args: probe.args })];
  };
}

function* longResult(project: string): Script {
  const paths = [join(project, "long.txt")];
  writeFileSync(join(project, "long.txt"), `${"One of many lines.\n".repeat(5000)}${LAST_LINE}\n`);
  const preview = yield* asAdvised({ server: "filesystem", tool: "read_multiple_files", args: { paths } });
  const [, tool = "", handle] = /Read it with (\w+)\(\{"handle": ?"(\w+)"/.exec(preview) ?? [];
  const found = handle ? yield [gateway(tool, { handle, grep: "The end" })] : preview;
  check(
    "a stored result is read unasked, as its preview advises",
    Boolean(handle) && found.includes(LAST_LINE),
    found.slice(-600),
  );
}

function probesIn(project: string): Probe[] {
  const note = join(project, "note.txt");
  writeFileSync(note, "Buy oat milk.");
  const probe = (kind: string, name: string, args: Record<string, unknown>, proof: string): Probe => {
    const [server = "", tool = ""] = name.split("/");
    return { kind, server, tool, args, proof };
  };
  const entities = ["a", "b"].map((name) => ({ name, entityType: "test", observations: [] }));
  const relations = [{ from: "a", to: "b", relationType: "knows" }];
  return [
    probe("a harmless tool with no rule", "memory/create_entities", { entities }, "entityType"),
    probe("a harmless tool with a rule to ask", "memory/create_relations", { relations }, "relationType"),
    probe("a tool with a rule to allow", "memory/delete_entities", { entityNames: ["a"] }, "success"),
    probe(
      "a destructive tool with no rule",
      "filesystem/write_file",
      { path: `${note}.new`, content: "" },
      "Successfully",
    ),
    probe("a read-only tool with a rule to ask", "filesystem/read_text_file", { path: note }, "oat milk"),
    probe("a read-only tool with no rule", "filesystem/list_directory", { path: project }, "[FILE]"),
  ];
}
