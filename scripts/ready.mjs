// Makes a clone ready to run: installs what is missing or outdated, and builds. Plain JavaScript, as nothing is there yet.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const read = (file) => (existsSync(new URL(file, root)) ? JSON.parse(readFileSync(new URL(file, root), "utf8")) : {});
const { dependencies, devDependencies } = read("package.json");
const { packages } = read("package-lock.json");
const installed = Object.keys({ ...dependencies, ...devDependencies }).every(
  (name) => read(`node_modules/${name}/package.json`).version === packages[`node_modules/${name}`].version,
);
const run = (command) => execSync(command, { cwd: root, stdio: ["ignore", process.stderr, process.stderr] });

if (!installed) run("npm ci --include=dev");
run("npm run --silent build");
