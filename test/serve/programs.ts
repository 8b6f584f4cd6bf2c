import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { delimiter } from "node:path";
import { onTestFinished } from "vitest";
import which from "which";

const PATH = [process.env.PATH, "/usr/sbin"].join(delimiter);

/** Skips the test, and says why, if a program is not installed. In CI that is a failure. */
export function needs(context, ...programs) {
  const missing = [...programs, "openssl"].filter((name) => !which.sync(name, { path: PATH, nothrow: true }));
  if (missing.length === 0) return;
  if (process.env.REQUIRE_DEPLOY_PROGRAMS) throw new Error(`${missing} is not installed`);
  console.warn(`Skipped "${context.task.name}": ${missing} is not installed.`);
  context.skip();
}

/** Runs a program until the test ends. */
export function daemon(box, command, args) {
  const child = spawn(command, args, { cwd: box.dir, env: { PATH, HOME: box.dir } });
  const exited = once(child, "exit");
  const running = { child, output: "" };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      running.output += chunk;
    });
  }
  onTestFinished(async () => {
    // nginx has workers to stop. The others hold nothing that is worth a wait.
    child.kill(command === "nginx" ? "SIGTERM" : "SIGKILL");
    await exited;
  });
  return running;
}

/** It is below the ports that the system hands out, so that no outgoing connection takes it before a (re)start. */
export async function freePort() {
  const port = randomInt(10_000, 30_000);
  const server = createServer();
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch {
    return freePort();
  }
  await once(server.close(), "close");
  return port;
}
