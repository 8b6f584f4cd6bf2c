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
export function guardGroup(pid: number, path = ""): () => void {
  groups.add(pid);
  pipe ??= startWatchdog(path);
  sendGroups();
  return () => {
    groups.delete(pid);
    sendGroups();
  };
}

function sendGroups(): void {
  pipe?.write(`${[...groups].join(" ")}\n`);
}

function startWatchdog(path: string): Writable | undefined {
  // In a session of its own, it survives a signal to the gateway's group.
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "mcp-facade-watchdog"], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${path}` },
    cwd: "/",
    detached: true,
  });
  // If the watchdog dies, an orderly shutdown still cleans up, and the next `guardGroup` starts another.
  const forget = (): void => {
    pipe = undefined;
  };
  shell.on("error", forget).on("exit", forget).unref();
  return shell.stdin?.on("error", () => {});
}
