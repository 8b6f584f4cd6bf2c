import { contenders } from "../harness/contenders.ts";
import { type Home, warmHome } from "../harness/home.ts";
import { PAYLOAD_KINDS, payload } from "../harness/payloads.ts";
import { reading, smallCalls, WARM_ROUNDS } from "../harness/probes.ts";
import { measureRunning, type Probe } from "../harness/rounds.ts";
import { comparison } from "../harness/table.ts";

const SMALL_ROUNDS = 11;
/** The others fail on larger results, some only after a long silence. The memory section shows that once. */
const PEER_BYTES = 10e6;
const RESULTS = [
  { bytes: 1e3, rounds: 101 },
  { bytes: 1e6, rounds: 11 },
  { bytes: 8e6, rounds: 11 },
  { bytes: 80e6, rounds: 3 },
];

/** What a call costs once everything is running. */
export async function relay(): Promise<string> {
  const home = await warmHome();
  const entrants = contenders(home);
  const columns = await measureRunning(entrants, probes(home));
  const method = `Figures are medians of ${WARM_ROUNDS} rounds for warm calls, ${SMALL_ROUNDS} for calls a second, and ${RESULTS.map(({ rounds }) => rounds).join(", ")} for the results in order of size. They include the host's JSON.parse. The text is dense in escapes, the base64 is an image block, and the JSON is structured content. The other gateways are given 80 MB only in the section on memory.`;
  return ["## Relaying", comparison(entrants, columns), method].join("\n\n");
}

/** Small calls come first, so that they don't pay for the large results' garbage. One payload is held at a time. */
function* probes(home: Home): Generator<Probe> {
  yield* smallCalls(SMALL_ROUNDS, [16, 256]);
  for (const { bytes, rounds } of RESULTS) {
    const isHuge = bytes > PEER_BYTES;
    for (const kind of PAYLOAD_KINDS) {
      yield { ...reading(rounds, payload(home, kind, bytes)), only: ({ foreign }) => !(foreign && isHuge) };
    }
  }
}
