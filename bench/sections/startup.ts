import { checkedList, checkSearch, QUERY } from "../harness/answers.ts";
import { type Contender, contenders, describeContenders, facade, sdkGateway } from "../harness/contenders.ts";
import { type Home, warmHome } from "../harness/home.ts";
import type { Cells } from "../harness/measure.ts";
import { EARLY_CALL, FIRST_RESULT, LIST, starting } from "../harness/probes.ts";
import { measureFresh, type Probe, stacked } from "../harness/rounds.ts";
import { comparison } from "../harness/table.ts";
import { ratio, targets } from "../report/report.ts";

const ROUNDS = 11;
const SEARCH = "Spawn to first `discover` answer, ms";
const large = (row: string): string => `250 servers: ${row.replace("Spawn", "spawn")}`;

/** How long a host waits after it starts the program. */
export async function startup(): Promise<string> {
  const [home, largeHome] = [await warmHome(), await warmHome(250)];
  const entrants = contenders(home);
  const enlarged = [facade(largeHome), sdkGateway(largeHome)];
  const all = await measureLazily([home, largeHome], [...entrants, ...enlarged]);
  const largeColumns = all.splice(entrants.length);
  const columns = stacked(
    all,
    entrants.map(({ name }) => {
      const figures = Object.entries(largeColumns[enlarged.findIndex((each) => each.name === name)] ?? {});
      return Object.fromEntries(figures.flatMap(([row, value]) => (row === EARLY_CALL ? [] : [[large(row), value]])));
    }),
  );
  const [direct = {}, , ours = {}] = columns;
  const ratioTo = { [SEARCH]: LIST, [large(LIST)]: LIST, [large(FIRST_RESULT)]: FIRST_RESULT, [large(SEARCH)]: LIST };
  const largeTools = largeHome.catalogs.flatMap(({ tools }) => tools).length.toLocaleString("en");
  return [
    "## Start-up",
    `The gateways have ${home.summary}. The 250 servers are those ten times over (${largeTools} tools). ${describeContenders()}`,
    comparison(entrants, columns, ratioTo),
    `Figures are medians of ${ROUNDS} starts, each with the handshake and \`tools/list\`. The ratio for \`discover\` is to the direct \`tools/list\`.`,
    targets([
      ["Spawn to `tools/list` with 25 servers, over direct", ratio(ours[LIST], direct[LIST]), "at most", 1.35],
      ["The same with 250 servers", ratio(ours[large(LIST)], direct[LIST]), "at most", 1.6],
      [
        "Spawn to first `discover` with 250 servers, over direct",
        ratio(ours[large(SEARCH)], direct[LIST]),
        "at most",
        4,
      ],
      ["The first 50 small calls, over direct", ratio(ours[EARLY_CALL], direct[EARLY_CALL]), "at most", 3],
    ]),
  ].join("\n\n");
}

/** Fails if a contender that claims to be lazy starts a server that it doesn't call. */
function measureLazily(homes: Home[], entrants: Contender[]): Promise<Cells[]> {
  const starts = (): number => homes.reduce((sum, home) => sum + home.replayStarts(), 0);
  const probes = [starting(ROUNDS), searching()].map(
    (probe): Probe => ({
      ...probe,
      async sample(contender, connection) {
        const before = starts();
        const figures = await probe.sample(contender, connection);
        if (contender.lazy && starts() > before) throw new Error("it started servers that it didn't need");
        return figures;
      },
    }),
  );
  return measureFresh(entrants, probes);
}

function searching(): Probe {
  return {
    rows: [SEARCH],
    rounds: ROUNDS,
    only: (contender) => contender.searchCall !== undefined,
    async sample(contender, connection) {
      await checkedList(contender, connection);
      const call = contender.searchCall?.(QUERY);
      checkSearch(call ? await connection.call(call) : "");
      return { [SEARCH]: connection.msSinceSpawn() };
    },
  };
}
