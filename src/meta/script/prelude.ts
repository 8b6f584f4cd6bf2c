/**
 * Runs inside the sandbox before the script. It takes the gateway's functions, defines the script's globals, and
 * returns the functions by which the gateway starts the script, answers its requests and collects its outcome.
 * Every string leaves as JSON, since the engine's own conversion stops at a NUL.
 */
export const PRELUDE = `(function ({ stringifyMarked }, assemble, request, log, failed) {
  const { stringify } = JSON;
  const open = new Map();
  const failures = [];
  let lastId = 0;
  let outcome;

  // A promise that knows whether the script ever looked at it.
  class Call extends Promise {
    then(...handlers) {
      this.seen = true;
      return super.then(...handlers);
    }
  }
  const plain = (key, value) => {
    if (value instanceof Promise) throw new TypeError("a value is still a promise: an await is missing");
    if (value instanceof Error) return String(value);
    return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
  };
  // JSON would write null for these.
  const isUnwritable = (value) => typeof value === "number" && !isFinite(value);
  const shown = (key, value) => (isUnwritable(value) ? String(value) : plain(key, value));
  const sent = (key, value) => {
    if (isUnwritable(value)) throw new TypeError("an argument is " + value + ", which JSON cannot hold");
    return plain(key, value);
  };
  const show = (value) => (typeof value === "string" ? value : stringify(value, shown));
  const ask = (type, input) => {
    // Made here, so that its stack has the line of the call.
    const entry = { error: new Error() };
    const text = stringifyMarked(input, sent);
    entry.promise = new Call((resolve, reject) => Object.assign(entry, { resolve, reject }));
    open.set(++lastId, entry);
    request(type, lastId, text);
    return entry.promise;
  };
  const print = (...values) => log(stringify(values.map((value) => String(show(value))).join(" ")));

  globalThis.call = (...input) => ask("call", input);
  globalThis.discover = (query) => ask("discover", [query]);
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };
  return {
    start(body) {
      body().then((value) => (outcome = { text: show(value) })).catch(failed);
    },
    answer(id, ok) {
      const { resolve, reject, error, promise } = open.get(id);
      open.delete(id);
      if (ok) return resolve(assemble());
      error.message = assemble();
      failures.push({ promise, message: error.message, late: outcome !== undefined });
      reject(error);
    },
    outcome() {
      const unseen = failures.filter(({ promise, late }) => late || !promise.seen).map(({ message }) => message);
      return outcome && stringify({ ...outcome, unseen });
    },
  };
})`;
