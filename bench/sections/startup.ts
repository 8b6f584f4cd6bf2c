import { connected } from "../harness/connection.ts";
import { type Contender, checkedEcho, checkedList, contenders, describeContenders } from "../harness/contenders.ts";
import { type Home, warmHome } from "../harness/home.ts";
import { type Figures, interleave } from "../harness/measure.ts";
import { comparison } from "../harness/table.ts";

const ROUNDS = 11;
const QUERY = "create an issue";
const LIST = "Spawn to `tools/list`, ms";
const RESULT = "Spawn to first result, ms";
const SEARCH = "Spawn to first `discover` answer, ms";

/** How long a host waits after it starts the program. */
export async function startup(): Promise<string> {
  const home = await warmHome();
  const entrants = contenders(home);
  const medians = await interleave(entrants, ROUNDS, async (contender) => {
    const startsBefore = home.replayStarts();
    const figures = { ...(await timeListAndCall(contender)), ...(await timeSearch(contender)) };
    checkLaziness(contender, home, startsBefore);
    return figures;
  });
  return [
    "## Start-up",
    `${home.summary} ${describeContenders()}`,
    comparison(entrants, medians, { [SEARCH]: LIST }),
    `Medians of ${ROUNDS} starts. Each includes the handshake and \`tools/list\`. The ratio for \`discover\` is to the direct \`tools/list\`.`,
  ].join("\n\n");
}

function timeListAndCall(contender: Contender): Promise<Figures> {
  return connected(contender.program, async (connection) => {
    await checkedList(contender, connection);
    const listed = connection.msSinceSpawn();
    await checkedEcho(contender, connection, "hello");
    return { [LIST]: listed, [RESULT]: connection.msSinceSpawn() };
  });
}

async function timeSearch(contender: Contender): Promise<Figures> {
  const call = contender.searchCall?.(QUERY);
  if (!call) return {};
  return connected(contender.program, async (connection) => {
    await checkedList(contender, connection);
    const answer = await connection.call(call);
    const answered = connection.msSinceSpawn();
    if (!/^\S*issue/i.test(answer)) throw new Error(`${contender.name} answered "${QUERY}" with:\n${answer}`);
    return { [SEARCH]: answered };
  });
}

function checkLaziness(contender: Contender, home: Home, startsBefore: number): void {
  const started = home.replayStarts() - startsBefore;
  if (contender.lazy && started > 0)
    throw new Error(`${contender.name} started ${started} servers that it didn't need`);
}
