import { connected } from "../harness/connection.ts";
import { type Contender, checkedEcho, checkedList, contenders } from "../harness/contenders.ts";
import { warmHome } from "../harness/home.ts";
import { type Figures, interleave } from "../harness/measure.ts";
import { footprint } from "../harness/processes.ts";
import { comparison } from "../harness/table.ts";

const ROUNDS = 3;

/** What each open agent window costs. Apart from start-up, because running `ps` would disturb its timing. */
export async function memory(): Promise<string> {
  const home = await warmHome();
  const entrants = contenders(home);
  const medians = await interleave(entrants, ROUNDS, weigh);
  return ["## Memory", home.summary, comparison(entrants, medians), `Medians of ${ROUNDS} starts.`].join("\n\n");
}

function weigh(contender: Contender): Promise<Figures> {
  return connected(contender.program, async (connection) => {
    await checkedList(contender, connection);
    const listed = footprint(connection.pid);
    if (contender.lazy && listed.descendants > 0) throw new Error(`${contender.name} started a process to list tools`);
    await checkedEcho(contender, connection, "hello");
    const called = footprint(connection.pid);
    return {
      "Processes started by `tools/list`": listed.descendants,
      "RSS after `tools/list`, MB": listed.ownMb,
      "RSS after a call, MB": called.ownMb,
      "The same with its child processes, MB": called.treeMb,
    };
  });
}
