import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE } from "./sandbox.ts";

/** A copy of the built package that a test may upgrade, damage or remove. */
export function installed(box) {
  const root = join(box.dir, "package");
  const dist = join(root, "dist");
  const files = (ending) => readdirSync(dist).flatMap((name) => (name.endsWith(ending) ? join(dist, name) : []));
  const install = () => {
    cpSync(join(PACKAGE, "dist"), dist, { recursive: true, filter: (path) => !path.endsWith("types") });
    cpSync(join(PACKAGE, "package.json"), join(root, "package.json"));
  };
  install();
  return {
    root,
    program: join(dist, "facade.cjs"),
    files,
    install,
    remove: () => rmSync(root, { recursive: true, force: true }),
    /** Makes it a build with another id, and with programs that an older gateway must not run. */
    upgrade(id) {
      const [pack] = files(".pack");
      const launcher = readFileSync(join(dist, "facade.cjs"), "latin1");
      const withId = (text) => text.replaceAll(/(\w+)\.pack$/.exec(pack)[1], id);
      writeFileSync(withId(pack), withId(readFileSync(pack, "latin1")), "latin1");
      rmSync(pack);
      for (const file of files(".v8")) renameSync(file, withId(file));
      for (const file of files(".worker.cjs")) writeFileSync(file, 'throw new Error("another build");');
      writeFileSync(join(dist, "facade.cjs"), withId(launcher), "latin1");
    },
  };
}
