// Work whose result would be lost for good if the process ended now, such as a refresh of single-use tokens.

const waits = new Set<() => Promise<unknown>>();

/** Has `wait` run before the process ends, unless the returned function is called first. It must limit its own time. */
export function delayExit(wait: () => Promise<unknown>): () => void {
  waits.add(wait);
  return () => void waits.delete(wait);
}

export function finishBeforeExit<T>(work: Promise<T>): Promise<T> {
  return work.finally(delayExit(() => work));
}

/** Resolves once nothing would be lost by ending the process. */
export async function readyToExit(): Promise<void> {
  // A set's loop also reaches what is added meanwhile.
  for (const wait of waits) {
    await wait().catch(() => {});
    waits.delete(wait);
  }
}
