import { setTimeout as sleep } from "node:timers/promises";
import { checkedList, checkedRead, checkSearch, QUERY } from "../harness/answers.ts";
import type { Connection } from "../harness/connection.ts";
import { type Contender, contenders, facade } from "../harness/contenders.ts";
import { type Home, warmHome } from "../harness/home.ts";
import { payload } from "../harness/payloads.ts";
import { inLanes } from "../harness/probes.ts";
import { cpuMs, footprint, HAS_PROC, peakMb } from "../harness/processes.ts";
import { firstCall, measureFresh, measureRunning, type Probe, stacked } from "../harness/rounds.ts";
import { comparison } from "../harness/table.ts";
import { ratio, targets } from "../report/report.ts";

const ROUNDS = 3;
const STARTED = "Processes started by `tools/list`";
const CALLED = "RSS after a call, MB";
const TREE = "The same with its child processes, MB";
const SEARCHED = "RSS after `discover`, MB";
const LARGE_SEARCHED = "The same with 250 servers, MB";
const SOAK_CALLS = [20_000, 100_000, 200_000];
/** V8 collects garbage once more about 8 s after the last work. */
const SETTLE_MS = 11_000;
const IDLE_MS = 5000;
const IDLE = `CPU time in ${IDLE_MS / 1000} idle seconds, ms`;
const peakRow = (megabytes: number): string => `Peak growth for ${megabytes} MB of text, times its size`;

const isOurs = (contender: Contender): boolean => contender.searchCall !== undefined;

/** What each open agent window costs. Apart from start-up, because running `ps` would disturb its timing. */
export async function memory(): Promise<string> {
  const home = await warmHome();
  const entrants = contenders(home);
  const [large = {}] = await measureFresh([facade(await warmHome(250))], [searching(LARGE_SEARCHED)]);
  const columns = stacked(
    await measureFresh(entrants, [weighing(), searching(SEARCHED)]),
    entrants.map((contender) => (isOurs(contender) ? large : {})),
    await measureRunning(entrants, [soaking()]),
    HAS_PROC ? await measureFresh(entrants, [peaking(home, 8, ROUNDS), peaking(home, 80, 1)]) : [],
    HAS_PROC ? await measureRunning(entrants, idling()) : [],
  );
  const ratioTo = {
    [SEARCHED]: CALLED,
    [LARGE_SEARCHED]: CALLED,
    [peakRow(8)]: null,
    [peakRow(80)]: null,
    [IDLE]: null,
  };
  return [
    "## Memory and idle cost",
    comparison(entrants, columns, ratioTo),
    `Figures are of the gateway's own processes. They are medians of ${ROUNDS} starts, but the long run of calls, 80 MB and idling are measured once. Peak growth is over the RSS before the call. Idling is timed from ${SETTLE_MS / 1000} s after a call.`,
    targets([
      [
        "RSS after `discover` with 250 servers, over direct",
        ratio(large[LARGE_SEARCHED], columns[0]?.[CALLED]),
        "at most",
        2,
      ],
    ]),
  ].join("\n\n");
}

function weighing(): Probe {
  return {
    rows: [STARTED, CALLED, TREE],
    rounds: ROUNDS,
    async sample(contender, connection) {
      await checkedList(contender, connection);
      const { descendants } = footprint(connection.pids);
      if (contender.lazy && descendants > 0) throw new Error("it started a process to list tools");
      await firstCall(contender, connection);
      const { ownMb, treeMb } = footprint(connection.pids);
      return { [STARTED]: descendants, [CALLED]: ownMb, [TREE]: treeMb };
    },
  };
}

function searching(row: string): Probe {
  return {
    rows: [row],
    rounds: ROUNDS,
    only: isOurs,
    async sample(_, connection) {
      checkSearch(await connection.call({ name: "discover", arguments: { query: QUERY } }));
      return { [row]: footprint(connection.pids).ownMb };
    },
  };
}

function soaking(): Probe {
  return {
    rows: [],
    rounds: 1,
    only: isOurs,
    async sample(contender, connection) {
      const figures: Record<string, number> = {};
      let made = 0;
      for (const total of SOAK_CALLS) {
        made += await inLanes(contender, connection, 16, (calls) => made + calls < total);
        figures[`RSS after ${total.toLocaleString("en")} calls, MB`] = footprint(connection.pids).ownMb;
      }
      return figures;
    },
  };
}

/** The direct connection is left out: its memory is the server's, which every contender has behind it. */
function peaking(home: Home, megabytes: number, rounds: number): Probe {
  const text = payload(home, "text", megabytes * 1e6);
  return {
    rows: [peakRow(megabytes)],
    rounds,
    only: (contender) => contender.name !== "Direct",
    async sample(contender, connection) {
      await checkedList(contender, connection);
      await firstCall(contender, connection);
      const before = footprint(connection.pids).ownMb;
      await checkedRead(contender, connection, text);
      return { [peakRow(megabytes)]: (peakMb(connection.pids) - before) / megabytes };
    },
  };
}

/** All contenders idle at the same time, so that the wait is paid once. */
function idling(): Probe[] {
  const open: Connection[] = [];
  let spent: Promise<number[]> | undefined;
  const watch = async (): Promise<number[]> => {
    await sleep(SETTLE_MS);
    const before = open.map(({ pids }) => cpuMs(pids));
    await sleep(IDLE_MS);
    return open.map(({ pids }, index) => cpuMs(pids) - (before[index] ?? Number.NaN));
  };
  const start: Probe["sample"] = async (_, connection) => {
    open.push(connection);
    return {};
  };
  const read: Probe["sample"] = async (_, connection) => {
    spent ??= watch();
    const ms = (await spent)[open.indexOf(connection)];
    if (ms === undefined) throw new Error("it was not running while the others idled");
    return { [IDLE]: Math.round(ms * 10) / 10 };
  };
  return [
    { rows: [], rounds: 1, sample: start },
    { rows: [IDLE], rounds: 1, sample: read },
  ];
}
