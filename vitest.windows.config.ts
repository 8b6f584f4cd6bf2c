import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

/** The files that `npm run test:windows` runs. A test in them that cannot apply there calls `skipOnWindows`. */
const FILES = ["e2e/windows", "disk/busy"];

export default defineConfig({
  ...base,
  test: { ...base.test, include: FILES.map((name) => `test/${name}.test.ts`), maxWorkers: 1 },
});
