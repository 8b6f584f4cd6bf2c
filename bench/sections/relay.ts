import { Connection } from "../harness/connection.ts";
import { type Contender, checkedEcho, contenders } from "../harness/contenders.ts";
import { warmHome } from "../harness/home.ts";
import { type Figures, interleave, median, msOf } from "../harness/measure.ts";
import { base64, realisticText } from "../harness/payloads.ts";
import { comparison } from "../harness/table.ts";

interface Running {
  contender: Contender;
  connection: Connection;
}

interface Payload {
  row: string;
  text: string;
  file: string;
}

const ROUNDS = 15;
const CALLS_IN_TURN = 500;
const AT_ONCE = 16;
const CALLS_A_LANE = 125;
const MEGABYTES = [1, 8];

/** What a call costs once everything is running. */
export async function relay(): Promise<string> {
  const home = await warmHome();
  const payloads = MEGABYTES.flatMap((megabytes) =>
    Object.entries({ text: realisticText, base64 }).map(([kind, generate]): Payload => {
      const text = generate(megabytes * 1e6);
      return { row: `${megabytes} MB of ${kind}, ms`, text, file: home.write(`${kind}-${megabytes}.txt`, text) };
    }),
  );
  const entrants = contenders(home);
  const running = entrants.map((contender) => ({ contender, connection: new Connection(contender.program) }));
  try {
    await Promise.all(running.map(({ connection }) => connection.initialize()));
    // Small calls come first, so that they don't pay for collecting the large results' garbage.
    const medians = await afterWarmUp(running, timeSmallCalls);
    for (const payload of payloads) {
      const large = await afterWarmUp(running, (each) => timeLargeResult(each, payload));
      for (const [column, figures] of medians.entries()) Object.assign(figures, large[column]);
    }
    const method = `Medians of ${ROUNDS} rounds after a warm-up. Times include the host's JSON.parse, and every answer is checked.`;
    return ["## Relaying", home.summary, comparison(entrants, medians), method].join("\n\n");
  } finally {
    await Promise.all(running.map(({ connection }) => connection.close()));
  }
}

async function afterWarmUp(running: Running[], sample: (each: Running) => Promise<Figures>): Promise<Figures[]> {
  await interleave(running, 1, sample);
  return interleave(running, ROUNDS, sample);
}

async function timeSmallCalls({ contender, connection }: Running): Promise<Figures> {
  const echo = (text: string): Promise<void> => checkedEcho(contender, connection, text);
  const times: number[] = [];
  for (let n = 0; n < CALLS_IN_TURN; n++) times.push(await msOf(() => echo(`call ${n}`)));

  const lane = async (_: unknown, index: number): Promise<void> => {
    for (let n = 0; n < CALLS_A_LANE; n++) await echo(`call ${n} of lane ${index}`);
  };
  const ms = await msOf(() => Promise.all(Array.from({ length: AT_ONCE }, lane)));
  return {
    "Small call, ms": median(times),
    [`Calls a second, ${AT_ONCE} at once`]: (AT_ONCE * CALLS_A_LANE * 1000) / ms,
  };
}

async function timeLargeResult({ contender, connection }: Running, { row, text, file }: Payload): Promise<Figures> {
  const start = performance.now();
  const answer = await connection.call(contender.toolCall("read", { file }));
  const ms = performance.now() - start;
  if (answer !== text) throw new Error(`${contender.name} changed the result in "${row}"`);
  return { [row]: ms };
}
