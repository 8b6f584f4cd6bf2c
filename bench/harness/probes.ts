// The measurements that several sections take.
import { checkedEcho, checkedList, checkedRead } from "./answers.ts";
import type { Connection } from "./connection.ts";
import type { Contender } from "./contenders.ts";
import { median, msOf } from "./measure.ts";
import type { Payload } from "./payloads.ts";
import { firstCall, type Probe } from "./rounds.ts";

export const LIST = "Spawn to `tools/list`, ms";
export const FIRST_RESULT = "Spawn to first result, ms";
export const EARLY_CALL = "Small call, first 50, ms";
export const WARM_CALL = "Small call, warm, ms";

const EARLY_CALLS = 50;
const WARM_CALLS = 100;
/** Which cores the processes land on can halve a call's time for a while, so it takes many short rounds. */
export const WARM_ROUNDS = 41;
const WARM_UP_CALLS = 4000;
const THROUGHPUT_MS = 100;

/** For a new process. Most sessions make few calls, so they never see the speed of compiled code. */
export function starting(rounds: number): Probe {
  return {
    rows: [LIST, FIRST_RESULT, EARLY_CALL],
    rounds,
    async sample(contender, connection) {
      await checkedList(contender, connection);
      const listed = connection.msSinceSpawn();
      await firstCall(contender, connection);
      const called = connection.msSinceSpawn();
      return { [LIST]: listed, [FIRST_RESULT]: called, [EARLY_CALL]: await inTurn(contender, connection, EARLY_CALLS) };
    },
  };
}

/** Small calls one at a time after a warm-up, then `rounds` times with each number of them in flight. */
export function smallCalls(rounds: number, atOnce: number[]): Probe[] {
  const warmUp: Probe["sample"] = async (contender, connection) => {
    await inLanes(contender, connection, 16, (calls) => calls < WARM_UP_CALLS);
    return {};
  };
  const warm: Probe["sample"] = async (contender, connection) => ({
    [WARM_CALL]: await inTurn(contender, connection, WARM_CALLS),
  });
  return [
    { rows: [], rounds: 1, sample: warmUp },
    { rows: [WARM_CALL], rounds: WARM_ROUNDS, sample: warm },
    ...atOnce.map((lanes) => throughput(rounds, lanes)),
  ];
}

/** The median leaves out the first round, in which the echo server loads the file. */
export function reading(rounds: number, payload: Payload): Probe {
  const row = `${payload.label}, ms`;
  return {
    rows: [row],
    rounds,
    only: (contender) => !contender.smallCall,
    sample: async (contender, connection) => ({ [row]: await checkedRead(contender, connection, payload) }),
  };
}

/** Keeps `lanes` calls in flight while `more` says so. Returns how many were made. */
export async function inLanes(
  contender: Contender,
  connection: Connection,
  lanes: number,
  more: (calls: number) => boolean,
): Promise<number> {
  let calls = 0;
  const lane = async (): Promise<void> => {
    while (more(calls)) await checkedEcho(contender, connection, `call ${calls++}`);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return calls;
}

function throughput(rounds: number, lanes: number): Probe {
  const row = `Calls a second, ${lanes} at once`;
  return {
    rows: [row],
    rounds,
    async sample(contender, connection) {
      const start = performance.now();
      const elapsed = (): number => performance.now() - start;
      const calls = await inLanes(contender, connection, lanes, (made) => made < lanes || elapsed() < THROUGHPUT_MS);
      return { [row]: (calls * 1000) / elapsed() };
    },
  };
}

async function inTurn(contender: Contender, connection: Connection, calls: number): Promise<number> {
  const times: number[] = [];
  for (let n = 0; n < calls; n++) times.push(await msOf(() => checkedEcho(contender, connection, `call ${n}`)));
  return median(times);
}
