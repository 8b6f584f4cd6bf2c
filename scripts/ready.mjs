// Makes a fresh clone ready to run: installs what is missing, and builds. Plain JavaScript, as nothing is there yet.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
const installed = Object.keys({ ...dependencies, ...devDependencies }).every((name) =>
  existsSync(new URL(`node_modules/${name}/package.json`, root)),
);
const run = (command) => execSync(command, { cwd: root, stdio: ["ignore", process.stderr, process.stderr] });

if (!installed) run("npm ci --include=dev");
run("npm run --silent build");
