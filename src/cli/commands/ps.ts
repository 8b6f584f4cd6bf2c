import type { ProcessReport, ServerReport } from "../../serve/report.ts";
import type { Command } from "../command.ts";
import { memoryByGroup } from "../group-memory.ts";
import { askRunning } from "../running.ts";
import { type Piece, print, printJson, printTable, styled } from "../terminal/output.ts";

const ANSWER_MS = 2000;

export const command: Command = {
  synopsis: "",
  about: "Shows every running window and server, with its project, calls and memory, and which windows share what.",
  arity: [0, 0],
  async run({ origin, json }) {
    const answers = await askRunning(origin, "facade/report", {}, ANSWER_MS);
    const reports = answers.flatMap(({ answer }) => (answer ? (answer.value as ProcessReport) : []));
    const notAnswering = answers.flatMap(({ pid, answer }) => (answer ? [] : pid));
    const memory = memoryByGroup();
    for (const server of reports.flatMap(({ servers }) => servers))
      server.memory = server.pid && memory.get(server.pid);
    const [windows = [], brokers = []] = ["window", "broker"].map((wanted) =>
      reports.filter(({ kind }) => kind === wanted),
    );
    if (json) printJson({ windows, brokers, notAnswering });
    else if (answers.length === 0) print("No window is running.");
    else {
      const silent = notAnswering.map((pid) => [styled("yellow", "not answering"), `${pid}`]);
      printTable(
        ["", "PID", "CALLS", "MEMORY", ""],
        [...[...windows, ...brokers].flatMap(rowsOf), ...silent],
        [1, 2, 3],
      );
    }
    return 0;
  },
};

function rowsOf({ kind, pid, memory, project = "", servers }: ProcessReport): Piece[][] {
  const calls = servers.reduce((sum, server) => sum + server.calls, 0);
  return [
    [styled("bold", kind), `${pid}`, `${calls}`, megabytes(memory), project],
    ...servers.map((server) => [
      `  ${server.name}`,
      `${server.pid ?? ""}`,
      `${server.calls}`,
      megabytes(server.memory),
      styled("dim", remarkOn(server)),
    ]),
  ];
}

function remarkOn({ isShared, notSharedBecause, windows, apartBy = [] }: ServerReport): string {
  if (notSharedBecause) return `not shared: ${notSharedBecause}`;
  if (!windows) return isShared ? "shared, in the broker" : "";
  const users = windows.length > 0 ? `used by ${windows.join(", ")}` : "lingering";
  return apartBy.length > 0 ? `${users}; kept apart by ${apartBy.join(", ")}` : users;
}

function megabytes(bytes: number | undefined): string {
  return bytes ? `${Math.round(bytes / 2 ** 20)} MB` : "";
}
