// The mock server as a process. Its options are in the JSON file named by its first argument.
// Beyond the mock's own: `banner`, `exitAtStart` (what to say on stderr), `stubborn`, `exitOnUnknown`.
// A `project.json` in its folder adds to them, or the file that the variable in `variantFrom` names.
import { appendFileSync, closeSync, existsSync, readFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { createMock } from "./mock.mjs";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const options = read(process.argv[2]);
const variant = process.env[options.variantFrom] ?? "project";
if (existsSync(`${variant}.json`)) Object.assign(options, read(`${variant}.json`));
const send = (line) => process.stdout.write(`${line}\n`);
const NEVER = new Promise(() => {});
const stayAlive = () => setInterval(() => {}, 1000);

appendFileSync(options.journal, `${JSON.stringify({ pid: process.pid, method: "start" })}\n`);
if (options.banner) send(options.banner);
if (options.exitAtStart) {
  writeSync(2, `${options.exitAtStart} ${process.env.API_TOKEN ?? ""}\n`);
  process.exit(3);
}
if (options.stubborn) {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  process.stdout.on("error", () => {});
  stayAlive();
}

const actions = {
  crash({ say = "" }) {
    writeSync(2, `${say}\n`);
    process.exit(7);
  },
  async print({ stream = "stdout", line, times = 1, deaf }, { text }) {
    if (deaf) lines.pause();
    for (let sent = 0; sent < times; sent++) {
      if (!process[stream].write(`${line}\n`)) await new Promise((resolve) => process[stream].once("drain", resolve));
    }
    return text("printed");
  },
  close({ fd }, { text }) {
    stayAlive();
    if (fd === 0) process.stdin.destroy();
    closeSync(fd);
    return fd === 0 ? text("closed") : NEVER;
  },
};
const receive = createMock({ ...options, actions }, send);
const lines = createInterface({ input: process.stdin });
lines.on("line", (line) => {
  if (options.exitOnUnknown && line.includes('"server/discover"')) process.exit(1);
  receive(line);
});
