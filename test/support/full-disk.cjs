// Preloaded into a gateway. While the file that FULL_DISK names exists, whatever needs space fails as on a full disk.
const fs = require("node:fs");

const isFull = (target) => target !== 1 && target !== 2 && fs.existsSync(process.env.FULL_DISK);
const noSpace = () => Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });

for (const name of ["writeFile", "appendFile", "write", "writev", "mkdtemp", "copyFile"]) {
  const [sync, callback, promise] = [fs[`${name}Sync`], fs[name], fs.promises[name]];
  fs[`${name}Sync`] = (...args) => {
    if (isFull(args[0])) throw noSpace();
    return sync(...args);
  };
  fs[name] = (...args) => (isFull(args[0]) ? process.nextTick(args.at(-1), noSpace()) : callback(...args));
  if (promise) fs.promises[name] = (...args) => (isFull(args[0]) ? Promise.reject(noSpace()) : promise(...args));
}
