let ending: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all that is waiting. Requests that go on from here together reach their server
 * in one write, which saves a system call and a wake-up for each.
 */
export function endOfTurn(): Promise<void> {
  ending ??= new Promise((resolve) => {
    setImmediate(() => {
      ending = undefined;
      resolve();
    });
  });
  return ending;
}
