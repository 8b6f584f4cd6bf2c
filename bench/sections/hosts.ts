import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { HostTokens } from "../../scripts/hosts/tasks/tokens.ts";
import { ROOT } from "../harness/home.ts";
import { table } from "../harness/table.ts";
import type { Report } from "../report/report.ts";

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
const number = (count = 0): string => count.toLocaleString("en");
const percent = (part: number, whole: number): string => `${Math.round((100 * part) / whole)}%`;

/** The tokens of whole tasks in real hosts. They are counts, so the machine and its load don't change them. */
export function hosts(): Report | undefined {
  const folder = process.env.BENCH_HOSTS_DIR;
  if (!folder) return void console.error("hosts is skipped: BENCH_HOSTS_DIR is not set.");
  const args = [...process.execArgv, join(ROOT, "scripts/hosts/main.ts"), "tokens", "--installed", folder];
  const output = execFileSync(process.execPath, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  const all: HostTokens[] = JSON.parse(output);
  return {
    page: all.map(details).join("\n\n"),
    readme: table(
      [`Tokens of ${all[0]?.tasks.length} whole tasks`, "No gateway", "After `import`", "Share"],
      all.flatMap(summary),
    ),
  };
}

function summary({ host, bare, setUps }: HostTokens): string[][] {
  const [without = [], imported = []] = setUps.map(({ added }) => added.flat());
  const row = (label: string, each: number): string[] => {
    const [before = 0, after = 0] = [without, imported].map((requests) => sum(requests) + each * requests.length);
    return [label, number(before), number(after), percent(after, before)];
  };
  return [row(`${host}: what MCP adds`, 0), row(`${host}: all that is sent`, bare)];
}

function details({ host, version, bare, tasks, setUps }: HostTokens): string {
  const all = setUps.map(({ added }) => added);
  const withCount = (requests: number[] = []): string => `${number(sum(requests))} (${requests.length})`;
  const shares = (each: number): string[] => {
    const totals = all.map((added) => sum(added.flat()) + each * added.flat().length);
    return totals.map((total) => percent(total, totals[0] ?? Number.NaN));
  };
  const rows = [
    ["The first request", ...all.map((added) => number(added[0]?.[0]))],
    ...tasks.map((title, at) => [title, ...all.map((added) => withCount(added[at]))]),
    ["All tasks", ...all.map((added) => withCount(added.flat()))],
    ["Share", ...shares(0)],
    [`Share with the host's own ${number(bare)} tokens a request`, ...shares(bare)],
  ];
  return `## ${host} ${version}\n\n${table(["", ...setUps.map(({ name }) => name)], rows)}`;
}
