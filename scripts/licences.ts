import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that has code among the bundled `inputs`, as their terms ask. */
export function licences(root: string, inputs: string[]): string {
  const folders = new Set(
    inputs.flatMap((input) => /^(?!lazy:).*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(root, folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    return [`${name} ${version} (${license}), whose source is the npm package of that name`, ...texts.map(read)].join(
      "\n\n",
    );
  });
  return `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
