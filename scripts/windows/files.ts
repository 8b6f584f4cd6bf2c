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
  "toolbox/lsp/typescript",
].map((name) => `test/${name}.test.ts`);
