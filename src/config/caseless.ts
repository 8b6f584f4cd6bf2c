/**
 * On Windows `Path` and `PATH` are one variable. `process.env` knows that and a copy of it does not, so this reads a
 * copy in the same way. Of two spellings, the later one counts.
 */
export function caseless<Env extends Readonly<Record<string, string | undefined>>>(env: Env): Env {
  if (process.platform !== "win32") return env;
  return new Proxy(env, {
    get(target, name) {
      const wanted = String(name).toUpperCase();
      return Reflect.get(target, Object.keys(target).findLast((key) => key.toUpperCase() === wanted) ?? name);
    },
  });
}
