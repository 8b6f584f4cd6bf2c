import { spawn } from "node:child_process";
import type { Writable } from "node:stream";

// A gateway that is killed outright cannot clean up. This shell can: it reads the current list of process groups,
// a line at a time, from a pipe that only the gateway holds, and ends those groups when the pipe closes.
const SCRIPT = `
trap '' INT TERM HUP
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 2
for group in $groups; do kill -s KILL -- "-$group"; done
`;

const groups = new Set<number>();
let pipe: Writable | undefined;

/** Has the process group ended if the gateway dies. Returns the function to call once the group is gone. */
export function guardGroup(pid: number): () => void {
  groups.add(pid);
  pipe ??= startWatchdog();
  report();
  return () => {
    groups.delete(pid);
    report();
  };
}

function report(): void {
  pipe?.write(`${[...groups].join(" ")}\n`);
}

function startWatchdog(): Writable | undefined {
  // In a session of its own, it survives a signal to the gateway's group.
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "mcp-facade-watchdog"], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
    cwd: "/",
    detached: true,
  });
  // Without it, orderly shutdowns still clean up. The next process to start brings a new one.
  const lost = (): void => {
    pipe = undefined;
  };
  shell.on("error", lost).on("exit", lost).unref();
  return shell.stdin?.on("error", () => {});
}
