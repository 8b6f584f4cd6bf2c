import type { Origin } from "../../config/origin.ts";
import { fileProblem } from "../../import/sources.ts";
import { counted } from "../../text/count.ts";
import type { Command } from "../command.ts";
import { isAgreed } from "../terminal/agree.ts";
import { print, printJson, printTable, styled, withTilde } from "../terminal/output.ts";
import { type Examination, examine } from "./doctor/examine.ts";
import type { Repair } from "./doctor/finding.ts";

export const command: Command = {
  synopsis: "",
  about:
    "Starts the gateway as each host would, with its command, environment and folder, and tries each server from there.\n" +
    "Finds a Node or package that moved, a server that no host can reach, a missing secret or login, and a rule that\n" +
    "no longer matches. Exits 1 if anything is wrong.",
  options: {
    fix: { type: "boolean", help: "Show what can be repaired, and ask" },
    yes: { type: "boolean", short: "y", help: "With --fix, go ahead without asking" },
    profile: { type: "string", value: "NAME", help: "Only the hosts that use this profile" },
  },
  arity: [0, 0],
  async run(input) {
    const { options, json, origin } = input;
    let examination = await examine(input);
    const fixes = examination.findings.flatMap(({ repair }) => repair ?? []);
    const repairs = [...examination.improvements, ...fixes];
    if (!json) printExamination(examination, origin);
    if (!json && options.fix && repairs.length > 0) printPlan(repairs, origin);
    else if (!json) printOffer(examination, fixes.length);
    const applied = options.fix === true && repairs.length > 0 && (await isAgreed(input));
    if (applied) {
      for (const repair of repairs) await repair.apply().catch((error) => origin.warn(fileProblem(error)));
      examination = await examine(input);
      if (!json) {
        print("\nAfter the repairs, which a host takes up when it is restarted:\n");
        printExamination(examination, origin);
      }
    }
    const ok = examination.findings.length === 0;
    if (json) printJson({ ok, applied, ...examination, ...(options.fix && { repairs }) });
    return ok ? 0 : 1;
  },
};

function printExamination({ hosts, findings, notes }: Examination, origin: Origin): void {
  const rows = hosts.map(({ title, file, starts, servers }) => {
    const tried = servers.filter(({ state, cause }) => state === "ready" || cause);
    const ready = tried.filter(({ state }) => state === "ready").length;
    const state = starts ? styled("green", "starts") : styled("red", "fails");
    return [title, state, starts ? `${ready} of ${tried.length} ready` : "", withTilde(file, origin)];
  });
  if (rows.length > 0) printTable(["HOST", "GATEWAY", "SERVERS", "FILE"], rows);
  for (const { subject, problem, hosts: where = [] } of findings) {
    print(styled("red", `\n${subject}${where.length > 0 ? ` (in ${where.join(", ")})` : ""}:`));
    for (const line of problem.split("\n")) print(`  ${line}`);
  }
  for (const note of notes) print(styled("yellow", `\n${note}`));
  print(
    findings.length > 0 ? `\nFound ${counted(findings.length, "problem")}.` : styled("green", "\nNothing is wrong."),
  );
}

function printOffer({ findings, improvements }: Examination, fixes: number): void {
  if (fixes > 0)
    print(`"mcp-facade doctor --fix" can repair ${fixes < findings.length ? `${fixes} of them` : "that"}.`);
  if (improvements.length > 0)
    print(
      `"mcp-facade doctor --fix" can set up sharing between windows for ${counted(improvements.length, "server")}.`,
    );
}

function printPlan(repairs: Repair[], origin: Origin): void {
  for (const file of new Set(repairs.map((repair) => repair.file))) {
    print(styled("bold", `\n${withTilde(file, origin)}`));
    for (const repair of repairs) if (repair.file === file) for (const step of repair.steps) print(`  ${step}`);
  }
  print();
}
