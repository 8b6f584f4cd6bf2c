import type { ChildProcess, IOType } from "node:child_process";

export interface StartOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdio: IOType[];
  shell: boolean;
}

/** A child as its system starts it. It has no `pid` if that failed. */
export interface Started {
  child: ChildProcess;
  /** Ends the child and its descendants. */
  kill(): Promise<void>;
}
