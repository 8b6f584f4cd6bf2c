import type { Origin } from "../../../config/origin.ts";
import type { Stay } from "../../../import/survey.ts";
import { approximately } from "../../../meta/tokens.ts";
import { print, printTable, styled, withTilde } from "../../terminal/output.ts";

import type { Report } from "./report.ts";

export function printPlan({ config, hosts, notes }: Report, origin: Origin): void {
  for (const { title, file, moves, stays, projectServers, rules, notes: hostNotes } of hosts) {
    print(styled("bold", title), "  ", styled("dim", withTilde(file, origin)));
    const rows = moves.map(({ name, as, carries }) => [
      styled("green", "  move"),
      name === as ? name : `${name} → ${as}`,
      styled("dim", carries.join("; ")),
    ]);
    printTable([], rows);
    for (const { effect, file: at, old, added } of rules) {
      const replaced = old ? `${old} → ` : "";
      print(
        styled("green", `  ${effect.padEnd(6)}`),
        replaced + added.join(", "),
        styled("dim", `  ${withTilde(at, origin)}`),
      );
    }
    for (const stay of stays) printStay(stay, origin);
    for (const { name, file: at, line } of projectServers) {
      print(styled("dim", `  leave ${name}  ${withTilde(at, origin)}:${line}: it belongs to a project`));
    }
    for (const text of hostNotes) print(styled("cyan", "  note  "), text);
    print();
  }
  if (hosts.some(({ moves }) => moves.length > 0)) {
    print(`The servers go to ${config.isNew ? "a new config, " : ""}${withTilde(config.file, origin)}.`);
    print("Each is started once first, and stays where it is if it doesn't answer.");
  }
  for (const text of notes) print(styled("yellow", text));
}

/** What has happened, beyond what the plan said. */
export function printOutcome(planned: Report, { hosts }: Report, origin: Origin): void {
  print();
  for (const { title, file, stays } of hosts) {
    const known = planned.hosts.find((host) => host.file === file)?.stays ?? [];
    const late = stays.filter((stay) => !known.includes(stay));
    if (late.length === 0) continue;
    print(styled("bold", title));
    for (const stay of late) printStay(stay, origin);
    print();
  }
  const rows = hosts.flatMap(({ title, moves, cost }) => {
    if (!cost) return [];
    const { before, after } = cost;
    const tokens =
      before.tokens === undefined || after.tokens === undefined
        ? "behind its own search"
        : `${approximately(before.tokens)} → ${approximately(after.tokens)}`;
    const memory = change(before.memory, after.memory, " MB");
    return [[title, `${moves.length}`, change(before.processes, after.processes), memory, tokens]];
  });
  const columns = ["Host", "Moved", "Processes at start", "Memory of an idle window", "Tokens of tool definitions"];
  if (rows.length > 0) printTable(columns, rows, [1, 2, 3, 4]);
  const isMoved = hosts.some(({ profile }) => profile !== undefined);
  print(
    isMoved ? "\nRestart these hosts to use the gateway. To go back: mcp-facade import --undo" : "Nothing was moved.",
  );
}

function printStay({ name, reason }: Stay, origin: Origin): void {
  print(styled("yellow", "  stay  "), `${name}  ${withTilde(reason, origin).replaceAll("\n", "\n        ")}`);
}

function change(before: number | undefined, after: number | undefined, unit = ""): string {
  return before === undefined || after === undefined ? "" : `${before} → ${after}${unit}`;
}
