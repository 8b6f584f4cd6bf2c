// A module's process keeps its standard streams for itself, and talks to the gateway on these descriptors.
// Each goes one way, because on Windows a waiting read would block a write to the same pipe.

export const INPUT_FD = 3;
export const OUTPUT_FD = 4;
/** Apart from the protocol, so that a report arrives even while the gateway has paused reading results. */
export const REPORT_FD = 5;

/** One JSON line on `REPORT_FD`. */
export type Report =
  /** A declaration was left out. */
  | { warning: string }
  /** Why the process is about to exit, in words that follow "it". */
  | { failure: string }
  /** The process has handled a cancellation, so it is not stuck. */
  | { cancelled: true };
