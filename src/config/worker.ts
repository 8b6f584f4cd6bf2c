import { Worker, type WorkerOptions } from "node:worker_threads";
import { builtName, installedFile, runningBuild } from "./paths.ts";

/** Starts a thread on a `*.worker.ts`, given its path below src/. It needs no file, so no upgrade can get in its way. */
export function startWorker(source: string, options: WorkerOptions): Worker {
  if (!runningBuild) return new Worker(installedFile(source), options);
  return new Worker(runningBuild.read(builtName(source)).toString(), { ...options, eval: true });
}
