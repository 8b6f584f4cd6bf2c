import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

/** What `npm run test:windows` runs. A test in these files that cannot apply there calls `skipOnWindows`. */
const FILES = [
  "e2e/windows",
  "e2e/serving",
  "e2e/sharing",
  "e2e/toolbox",
  "e2e/released-home",
  "disk/busy",
  "import/hosts",
  "tools/module",
  "toolbox/lsp/typescript",
];

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: FILES.map((name) => `test/${name}.test.ts`),
    maxWorkers: 1,
    // It gives the reason for each skip, and marks a test that passed only when it was tried again.
    reporters: ["verbose"],
    // Wine has races of its own, and starts a process several times more slowly.
    retry: process.env.WINEHOMEDIR ? 2 : 0,
  },
});
