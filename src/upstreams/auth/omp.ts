import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Origin } from "../../config/origin.ts";
import { messageOf } from "../../text/message.ts";
import { seconds, settlesWithin } from "../../time/wait.ts";
import { CredentialError } from "../upstream.ts";
import type { Credential } from "./credential.ts";

const OMP_TIMEOUT_MS = 30_000;

/** Tokens that the `omp` command prints. */
export class OmpCredential implements Credential {
  private current: Promise<string> | undefined;

  constructor(
    private readonly id: string,
    private readonly origin: Origin,
  ) {}

  token(): Promise<string> {
    return this.current ?? this.fetch([]);
  }

  async renew(rejected: string | undefined): Promise<string> {
    const seen = this.token();
    const token = await seen;
    if (token !== rejected) return token;
    // Of the calls that waited for the same token, the first refreshes and the others join it.
    return this.current === seen ? this.fetch(["--force-refresh"]) : this.token();
  }

  refused(cause: string): CredentialError {
    return new CredentialError(`${cause}. Sign in to this server again in omp.`);
  }

  private fetch(flags: string[]): Promise<string> {
    this.current = runOmp(["token", ...flags, this.id], this.origin).catch((error) => {
      this.current = undefined;
      throw new CredentialError(`"omp token" gave no token for ${this.id}: ${messageOf(error)}`);
    });
    return this.current;
  }
}

async function runOmp(args: string[], { env, userHome }: Origin): Promise<string> {
  // Most HTTP servers need no child process, and loading its code would slow their first call.
  const { startProcess } = await import("../stdio/process.ts");
  const installed = join(userHome, ".bun", "bin", "omp");
  // It starts with `env bun`, and a host that was started from the desktop lacks Bun's folder in its PATH.
  const withBun = { ...env, PATH: [env.PATH || "/usr/bin:/bin", dirname(installed)].join(delimiter) };
  const omp = await (existsSync(installed)
    ? startProcess(installed, args, { cwd: userHome, env: withBun })
    : startProcess("omp", args, { cwd: userHome, env }));
  omp.stdin.end();
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    omp[name].setEncoding("utf8").on("data", (chunk: string) => {
      output[name] += chunk;
    });
  }
  if (!(await settlesWithin(omp.ended, OMP_TIMEOUT_MS))) {
    void omp.stop();
    throw new Error(`it did not finish in ${seconds(OMP_TIMEOUT_MS)}`);
  }
  const how = await omp.ended;
  if (how !== "exited with code 0") throw new Error(`it ${how}. ${output.stderr.trim().slice(-500)}`);
  const token = output.stdout.trim();
  if (!/^[\x21-\x7e]+$/.test(token)) throw new Error(token ? "it printed more than a token" : "it printed nothing");
  return token;
}
