import { messageOf } from "../../src/text/message.ts";
import { checkedEcho, checkedList, WrongAnswer } from "./answers.ts";
import { Connection, connected } from "./connection.ts";
import type { Contender } from "./contenders.ts";
import { type Cells, type Figures, interleave } from "./measure.ts";

/** One measurement, taken of each contender once a round. */
export interface Probe {
  /** The rows in which its failure shows. */
  rows: string[];
  rounds: number;
  only?(contender: Contender): boolean;
  sample(contender: Contender, connection: Connection): Promise<Figures>;
}

/** Each sample gets a new process that has only shaken hands. Returns a column for each contender. */
export function measureFresh(contenders: Contender[], probes: Iterable<Probe>): Promise<Cells[]> {
  return measure(contenders, probes, (contender, probe) =>
    connected(contender.program, (connection) => probe.sample(contender, connection)),
  );
}

/** Each contender keeps one process, which has made a call. One that fails gets a new process for the next probe. */
export async function measureRunning(contenders: Contender[], probes: Iterable<Probe>): Promise<Cells[]> {
  const running = new Map<Contender, Connection>();
  try {
    return await measure(contenders, probes, async (contender, probe) => {
      const known = running.get(contender);
      const connection = known ?? new Connection(contender.program);
      running.set(contender, connection);
      try {
        if (!known) {
          await connection.initialize();
          await checkedList(contender, connection);
          await firstCall(contender, connection);
        }
        return await probe.sample(contender, connection);
      } catch (error) {
        running.delete(contender);
        await connection.close();
        throw error;
      }
    });
  } finally {
    await Promise.all([...running.values()].map((connection) => connection.close()));
  }
}

export async function firstCall(contender: Contender, connection: Connection): Promise<void> {
  await contender.prepare?.(connection, "echo", ["echo", "read"]);
  await checkedEcho(contender, connection, "hello");
}

/** Columns of the same contenders, one under the other. */
export function stacked(...parts: Cells[][]): Cells[] {
  return (parts[0] ?? []).map((_, column) => Object.assign({}, ...parts.map((part) => part[column])));
}

async function measure(
  contenders: Contender[],
  probes: Iterable<Probe>,
  sample: (contender: Contender, probe: Probe) => Promise<Figures>,
): Promise<Cells[]> {
  const parts: Cells[][] = [];
  for (const probe of probes) {
    const failures = new Map<Contender, Cells>();
    const medians = await interleave(contenders, probe.rounds, async (contender) => {
      if (failures.has(contender) || probe.only?.(contender) === false) return {};
      try {
        return await sample(contender, probe);
      } catch (error) {
        const where = `${contender.name}, ${probe.rows[0] ?? "unmeasured step"}`;
        if (!contender.foreign) throw new Error(where, { cause: error });
        console.error(`${where}: ${messageOf(error).slice(0, 300)}`);
        const verdict = error instanceof WrongAnswer ? "wrong answer" : "failed";
        failures.set(contender, Object.fromEntries(probe.rows.map((row) => [row, verdict])));
        return {};
      }
    });
    parts.push(contenders.map((contender, column) => failures.get(contender) ?? medians[column] ?? {}));
  }
  return stacked(...parts);
}
