import fs from "node:fs";
import { whenFree } from "./busy.ts";

type Done = (error: unknown, result?: unknown) => void;

/** What every use of proper-lockfile starts from. On Windows, a lock that is just being released is a busy file. */
export const LOCK_OPTIONS: { realpath: false; fs?: object } = {
  realpath: false,
  ...(process.platform === "win32" && {
    fs: { ...fs, mkdir: patient(fs.mkdirSync), stat: patient(fs.statSync), rmdir: patient(fs.rmdirSync) },
  }),
};

function patient(work: (path: string) => unknown): (path: string, done: Done) => void {
  return (path, done) => {
    Promise.resolve()
      .then(() => whenFree(() => work(path)))
      .then((result) => done(null, result), done);
  };
}
