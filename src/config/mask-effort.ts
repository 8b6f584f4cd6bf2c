// How long masking takes depends on what a text holds far more than on its size, so the search counts its work.
// A step is about one character looked at. Unlike a clock, the count gives the same outcome on a busy machine.

/** Up to about 30 ms of work, which is the most that masking may hold up the main thread for at a time. */
export const SLICE_STEPS = 600_000;

class TooMuchWork extends Error {}

let left: number = Number.POSITIVE_INFINITY;

/** Runs `work`, and gives up with no value once it has taken `limit` steps. */
export function withinSteps<Value>(limit: number, work: () => Value): { value?: Value; steps: number } {
  left = limit;
  try {
    const value = work();
    return { value, steps: limit - left };
  } catch (error) {
    if (error instanceof TooMuchWork) return { steps: limit };
    throw error;
  } finally {
    left = Number.POSITIVE_INFINITY;
  }
}

export function spend(steps: number): void {
  left -= steps;
  if (left < 0) throw new TooMuchWork();
}

export function stepsLeft(): number {
  return left;
}
