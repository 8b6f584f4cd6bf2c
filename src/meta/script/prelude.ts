/**
 * Runs inside the sandbox before the script. It takes the gateway's functions, defines the script's globals, and
 * returns the two functions by which the gateway starts the script and answers its requests.
 */
export const PRELUDE = `(function (request, log, returned, failed) {
  const { parse, stringify } = JSON;
  const open = new Map();
  let lastId = 0;
  const plain = (key, value) =>
    typeof value === "bigint" || value instanceof Error ? String(value)
    : value instanceof Map ? Object.fromEntries(value)
    : value instanceof Set ? [...value]
    : value;
  const show = (value) => (typeof value === "string" ? value : stringify(value, plain));
  const ask = (type, input) => {
    // Made here, so that its stack has the line of the call.
    const error = new Error();
    return new Promise((resolve, reject) => {
      const text = stringify(input, plain);
      open.set(++lastId, { resolve, reject, error });
      request(type, lastId, text);
    });
  };
  const print = (...values) => log(values.map((value) => String(show(value))).join(" "));
  globalThis.call = (tool, args) => ask("call", [tool, args]);
  globalThis.discover = (query) => ask("discover", [query]);
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };
  return {
    start(body) {
      body().then((value) => returned(show(value))).catch(failed);
    },
    answer(id, ok, text) {
      const { resolve, reject, error } = open.get(id);
      open.delete(id);
      if (ok) return resolve(parse(text));
      error.message = text;
      reject(error);
    },
  };
})`;
