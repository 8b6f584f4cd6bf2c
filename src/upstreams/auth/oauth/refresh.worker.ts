// The process that refreshes one login and saves its tokens, whatever becomes of the gateway that asked.

import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { readyToExit } from "../../../time/exit.ts";
import { sleep } from "../../../time/wait.ts";
import type { RefreshJob, RefreshReport } from "./refresh.ts";
import { refreshHere } from "./spend.ts";
import { unsavedLogins } from "./token-file.ts";

const ORPHAN = "--orphan";

// Some hosts kill a server with all its descendants. The first process of a container would never reap an orphan.
void text(process.stdin).then(process.argv.includes(ORPHAN) || process.ppid === 1 ? work : leaveToOrphan);

function leaveToOrphan(job: string): void {
  const orphan = spawn(process.execPath, [...process.execArgv, process.argv[1] ?? "", ORPHAN], {
    stdio: ["pipe", "inherit", "ignore"],
    detached: true,
    windowsHide: true,
  });
  orphan.stdin.end(job, () => process.exit());
}

async function work(job: string): Promise<void> {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(signal, () => void readyToExit().then(() => process.exit()));
  const { spent, origin, secrets, ...entry }: RefreshJob = JSON.parse(job);
  const account = { ...entry, secrets: new Set(secrets), origin: { ...origin, forwarded: new Map(), warn() {} } };
  const report: RefreshReport = { outcome: await refreshHere(account, spent), unsaved: [...unsavedLogins.values()][0] };
  // The gateway may be gone.
  await new Promise((resolve) => process.stdout.on("error", resolve).write(`${JSON.stringify(report)}\n`, resolve));
  while (unsavedLogins.size > 0) await sleep(200);
  process.exit();
}
