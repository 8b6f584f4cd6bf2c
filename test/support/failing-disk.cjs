// Preloaded into a gateway. While the file $FAULTS exists, the faults that it names hit the folder of the tokens.
const fs = require("node:fs");

const { existsSync, readFileSync } = fs;
const failure = (code) => Object.assign(new Error(`${code}: the test's fault`), { code });
const has = (fault, path) =>
  `${path}`.includes("tokens") &&
  existsSync(process.env.FAULTS) &&
  readFileSync(process.env.FAULTS, "utf8").includes(fault);

function fail(name, code, when) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (!when(...args)) return original(...args);
    if (name.endsWith("Sync")) throw failure(code);
    args.at(-1)(failure(code));
  };
}

fail("renameSync", "EPERM", (path) => has("rename", path));
fail("mkdir", "ENOSPC", (path) => has("lock", path));
// A full disk still takes a write over a file's own bytes.
fail("openSync", "ENOSPC", (path, flag) => has("full", path) && flag === "wx");
fail("appendFileSync", "ENOSPC", (path, data) => has("full", path) && data.length > 0);
fail("writeFileSync", "ENOSPC", (path) => has("full", path) && !existsSync(path));
fail("openSync", "EIO", (path, flag) => has("write", path) && flag === "wx");
fail("writeFileSync", "EIO", (path) => has("write", path));
