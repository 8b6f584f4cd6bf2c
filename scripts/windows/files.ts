/** What `npm run test:windows` runs. A test in these files that cannot apply there calls `skipOnWindows`. */
export const FILES: string[] = [
  "e2e/windows",
  "e2e/serving",
  "e2e/sharing",
  "e2e/toolbox",
  "e2e/released-home",
  "disk/busy",
  "import/hosts",
  "tools/module",
].map((name) => `test/${name}.test.ts`);

/** These run only on a real Windows, or if they are named. Wine 8's server often crashes as it ends their nested jobs. */
export const NATIVE_FILES: string[] = ["test/toolbox/lsp/typescript.test.ts"];
