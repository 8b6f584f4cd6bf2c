import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const PATHS_IN_COPY: string = JSON.stringify(new URL(".test-package/src/config/paths.ts", import.meta.url).href);

export default defineConfig({
  plugins: [
    {
      // Source that a test imports also takes the copy for its package, and so never finds a config in the checkout.
      name: "package-copy",
      transform: (code, id) =>
        id.endsWith("/src/config/paths.ts") ? code.replaceAll("import.meta.url", PATHS_IN_COPY) : null,
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/package-copy.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Tests start real processes, and must pass on a slow or busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 25 } },
    // They mostly wait for those processes, so even a small machine gains from a few files at once.
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
});
