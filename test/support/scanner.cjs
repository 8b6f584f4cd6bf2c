// Preloaded into a gateway or a command. As a virus scanner does on Windows, it has the first three tries of every
// rename fail, and notes in the file $RENAMED each that then goes through.
const fs = require("node:fs");

const { renameSync, appendFileSync } = fs;
const tries = new Map();

fs.renameSync = (from, to) => {
  const code = ["EPERM", "EBUSY", "EACCES"][tries.get(from) ?? 0];
  tries.set(from, code ? (tries.get(from) ?? 0) + 1 : 0);
  if (code) throw Object.assign(new Error(`${code}: a scanner has ${from} open`), { code, syscall: "rename" });
  renameSync(from, to);
  appendFileSync(process.env.RENAMED, `${to}\n`);
};
