import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { ModelEvent, Program } from "../host.ts";
import { serveModel } from "../model.ts";
import { ROOT } from "../run.ts";
import type { Driver, Script } from "./driver.ts";

const TIMEOUT_MS = 180_000;

/** Someone with one host, a scratch home and a project. */
export interface User {
  home: string;
  project: string;
  write(files: Record<string, string>): void;
  /** Runs an mcp-facade command in the environment that the host is started from. */
  facade(...args: string[]): Promise<void>;
  /** Runs one prompt in a new window, and returns what the model read in each request. */
  prompt(servers: string[], start?: (firstRequest: string) => Script, approvesAll?: boolean): Promise<string[]>;
}

export async function withUser<Result>(
  driver: Driver,
  modules: string,
  folder: string,
  work: (user: User) => Promise<Result>,
): Promise<Result> {
  const [home, project] = [join(folder, "home"), join(folder, "project")];
  for (const each of [home, project]) mkdirSync(each, { recursive: true });
  // The model's address is in the host's environment, which a catalog is valid for, so it stays the same.
  let answer: (body: unknown) => ModelEvent[];
  const model = await serveModel(driver.host.modelPath, (body) => answer(body));

  const run = async ({ command, args, env }: Program): Promise<void> => {
    const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home, ...env }, timeout: TIMEOUT_MS };
    const running = promisify(execFile)(command, args, options);
    running.child.stdin?.end();
    await running;
  };

  const user: User = {
    home,
    project,
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(home, name)), { recursive: true });
        writeFileSync(join(home, name), text);
      }
    },
    facade(...args) {
      const { env } = driver.program(modules, model.origin, [], false);
      return run({ command: process.execPath, args: [join(ROOT, "dist/facade.cjs"), ...args], env });
    },
    async prompt(servers, start, approvesAll = true) {
      const requests: string[] = [];
      let script: Script | undefined;
      let failure: unknown;
      let isDone = false;
      answer = (body) => {
        const request = driver.textOf(body);
        requests.push(request);
        try {
          script ??= start?.(request);
          const step = script?.next(driver.lastResults(body)).value ?? undefined;
          isDone = !step;
          return driver.answer(`turn${requests.length}`, step);
        } catch (error) {
          failure = error;
          return driver.answer("failed", undefined);
        }
      };
      await run(driver.program(modules, model.origin, servers, approvesAll));
      // The last request holds the whole conversation, for a look under --keep.
      appendFileSync(join(home, "last-requests.jsonl"), `${JSON.stringify(requests.at(-1))}\n`);
      if (!isDone) throw failure ?? new Error(`${driver.id} stopped before the end of the script`);
      return requests;
    },
  };
  return work(user).finally(model.close);
}
