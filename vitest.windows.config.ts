import { defineConfig } from "vitest/config";
import { FILES, NATIVE_FILES } from "./scripts/windows/files.ts";
import base from "./vitest.config.ts";

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: [...FILES, ...NATIVE_FILES],
    maxWorkers: 1,
    // It gives the reason for each skip, and marks a test that passed only when it was tried again.
    reporters: ["verbose"],
    // Wine has races of its own, and starts a process several times more slowly.
    retry: process.env.WINEHOMEDIR ? 2 : 0,
  },
});
