import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { isRunning, sandbox } from "./sandbox.ts";

/** A sandbox whose brokers can be watched. The test fails if one of them, or one of `mocks`' processes, outlives it. */
export function sharingSandbox(mocks = []) {
  const box = sandbox();
  const folder = join(box.home, "run");
  const brokers = () =>
    (statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [])
      .flatMap((name) => /^broker-\w+\.(\d+)-\w+\.address$/.exec(name)?.[1] ?? [])
      .map(Number)
      .filter(isRunning);
  const left = () => [...brokers(), ...mocks.flatMap((mock) => mock.pids()).filter(isRunning)];
  onTestFinished(async () => {
    try {
      await expect.poll(left).toEqual([]);
    } finally {
      for (const pid of left()) process.kill(pid, "SIGKILL");
    }
  });
  return { box, brokers, left };
}
