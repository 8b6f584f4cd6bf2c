// Reads from a project's files which other places its language server will read.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { isRecord } from "../../text/record.ts";
import { ancestorsOf } from "../folders.ts";
import { packageFolders } from "./project-files.ts";

/** What a project file names, as absolute paths. */
export interface Named {
  /** Folders that are read to any depth. */
  deep?: string[];
  flat?: string[];
  /** Further project files. */
  files?: string[];
}

/** By language. */
export const NAMED_IN: Readonly<Record<string, (text: string, file: string) => Named>> = {
  typescript: namedInTsconfig,
  python: namedInPythonSettings,
  go: namedInGoModule,
  c: namedInCompilerFlags,
};

function namedInTsconfig(text: string, file: string): Named {
  const config: unknown = parseJsonc(text);
  if (basename(file) === "package.json" || !isRecord(config)) return {};
  const options = isRecord(config.compilerOptions) ? config.compilerOptions : {};
  const folder = dirname(file);
  const base = resolve(folder, ...strings(options.baseUrl));
  const patterns = [
    ...strings([config.include, config.files, options.typeRoots, options.rootDirs]).map((each) =>
      resolve(folder, each),
    ),
    ...strings(options.paths).map((each) => resolve(base, each)),
  ];
  const bases = strings(config.extends).flatMap((name) =>
    name.startsWith(".") || isAbsolute(name)
      ? resolve(folder, name)
      : ancestorsOf(folder)
          .map((each) => join(each, "node_modules"))
          .flatMap((each) => (existsSync(each) ? join(each, name) : [])),
  );
  return {
    deep: patterns.map(fixedPart),
    // A path may leave out the extension of its file.
    flat: [
      ...(options.baseUrl ? [base] : []),
      ...patterns.filter((path) => path === fixedPart(path) && !existsSync(path)).map(dirname),
    ],
    files: [...bases, ...strings(config.references).map((each) => resolve(folder, each))].flatMap((path) =>
      path.endsWith(".json") ? path : [`${path}.json`, join(path, "tsconfig.json")],
    ),
  };
}

/** These keys have the same form in JSON and in TOML. */
export function namedInPythonSettings(text: string, file: string): Named {
  const valuesOf = (keys: string): string[] =>
    [...text.matchAll(new RegExp(`(?<![\\w-])(?:${keys})"?\\s*[:=]\\s*(\\[[^\\]]*|"[^"]*"|'[^']*')`, "g"))]
      .flatMap(([, value = ""]) => value.match(/"[^"]*"|'[^']*'/g) ?? [])
      .map((quoted) => quoted.slice(1, -1));
  const from = (...names: string[]): string => resolve(dirname(file), ...names);
  const environments = valuesOf("venv|python").map((name) => from(...valuesOf("venvPath"), name));
  return {
    deep: [
      ...valuesOf("extraPaths|extra-paths|extra_paths|stubPath|typeshedPath").map((name) => from(name)),
      ...environments.flatMap((path) => packageFolders(path, "env") ?? []),
    ],
    files: valuesOf("extends").map((name) => from(name)),
  };
}

function namedInGoModule(text: string, file: string): Named {
  const deep = wordsOf(text.replace(/\/\/.*/g, ""))
    .filter((word) => word.startsWith(".") || isAbsolute(word))
    .map((word) => resolve(dirname(file), word));
  return { deep, files: deep.map((folder) => join(folder, "go.mod")) };
}

function namedInCompilerFlags(text: string, file: string): Named {
  const parsed: unknown = file.endsWith(".json") ? parseJsonc(text) : undefined;
  const flags = file.endsWith(".txt") ? text.split(/\r?\n/) : parsed ? [] : wordsOf(text.replace(/[,[\]]/g, " "));
  const commands = Array.isArray(parsed) ? parsed.filter(isRecord) : [{ arguments: flags }];
  const [deep, flat] = [new Set<string>(), new Set<string>()];
  for (const command of commands) {
    const from = (name: string): string => resolve(dirname(file), ...strings(command.directory), name);
    const words = command.arguments ? strings(command.arguments) : strings(command.command).flatMap(wordsOf);
    for (const name of strings(command.file)) flat.add(dirname(from(name)));
    words.forEach((word, index) => {
      const [, flag, joined] = /^-(I|isystem|iquote|idirafter|include)(.*)/.exec(word) ?? [];
      const name = flag && (joined || words[index + 1]);
      if (name && flag === "include") flat.add(dirname(from(name)));
      else if (name) deep.add(from(name));
    });
  }
  return { deep: [...deep], flat: [...flat] };
}

/** The part of a glob before its first name with a wildcard. */
export function fixedPart(glob: string): string {
  return glob.replace(/[\\/][^\\/]*[*?{].*/s, "");
}

/** All the strings in a value, at any depth. */
function strings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(strings) : [];
}

function wordsOf(text: string): string[] {
  return (text.match(/(?:"[^"]*"|'[^']*'|\\ |\S)+/g) ?? []).map((word) => word.replace(/["']|\\(?= )/g, ""));
}
