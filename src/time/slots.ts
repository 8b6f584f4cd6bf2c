import pLimit from "p-limit";
import { settlesWithin } from "./wait.ts";

export type Slots = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** Runs `count` pieces of work at a time. One that takes over `holdMs` goes on, but lets the next begin. */
export function slots(count: number, holdMs: number): Slots {
  const limit = pLimit(count);
  return (work) =>
    new Promise((resolve, reject) => void limit(() => settlesWithin(work().then(resolve, reject), holdMs)));
}
