import { contenders } from "../harness/contenders.ts";
import { type Home, warmHome } from "../harness/home.ts";
import { PAYLOAD_KINDS, payload } from "../harness/payloads.ts";
import { reading, smallCalls, WARM_CALL, WARM_ROUNDS } from "../harness/probes.ts";
import { measureRunning, type Probe } from "../harness/rounds.ts";
import { comparison } from "../harness/table.ts";
import { headline } from "../report/headlines.ts";

const SMALL_ROUNDS = 11;
const RESULTS = [
  { bytes: 1e3, rounds: 201 },
  { bytes: 1e6, rounds: 15 },
  { bytes: 8e6, rounds: 27 },
  { bytes: 80e6, rounds: 3 },
];

/** What a call costs once everything is running. */
export async function relay(): Promise<string> {
  const home = await warmHome();
  const entrants = contenders(home);
  const columns = await measureRunning(entrants, probes(home));
  headline("Small call, warm", "ms", entrants, columns, WARM_CALL);
  headline("8 MB result", "ms", entrants, columns, "8 MB of text, ms");
  const method = `Medians of ${SMALL_ROUNDS} rounds (warm calls: ${WARM_ROUNDS}; results, by size: ${RESULTS.map(({ rounds }) => rounds).join(", ")}), with the host's JSON.parse; text is dense in escapes, base64 is an image block and JSON is structured content.`;
  return ["## Relaying", comparison(entrants, columns), method].join("\n\n");
}

/** Small calls come first, so that they don't pay for the large results' garbage. One payload is held at a time. */
function* probes(home: Home): Generator<Probe> {
  yield* smallCalls(SMALL_ROUNDS, [16, 256]);
  for (const { bytes, rounds } of RESULTS) {
    for (const kind of PAYLOAD_KINDS) yield reading(rounds, payload(home, kind, bytes));
  }
}
