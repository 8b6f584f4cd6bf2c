// Other people's data, such as real servers' catalogs, is not in the repository. docs/development.md gives its layout.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

const root: string | undefined = process.env.FACADE_TEST_DATA || undefined;
if (root && !existsSync(root)) throw new Error(`FACADE_TEST_DATA must name a folder, but ${root} does not exist`);

/** That part of the folder which FACADE_TEST_DATA names, if it is there. */
export function outsideData(part: string): string | undefined {
  const path = root && resolve(root, part);
  return path && existsSync(path) ? path : undefined;
}
