import { Deadline } from "./deadline.ts";

export { now } from "./deadline.ts";

/** Waits until `work` settles, either way, or a `Deadline` of `ms` expires. Says whether it settled in time. */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const deadline = new Deadline(ms, () => resolve(false));
    const settled = (): void => {
      deadline.clear();
      resolve(true);
    };
    work.then(settled, settled);
  });
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))} s`;
}
