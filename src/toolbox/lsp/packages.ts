// In Python and JavaScript a library can use a member of an object that it is handed, by name alone. No server sees that.

import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { walk } from "../../disk/walk.ts";
import { counted, firstFew } from "../../text/count.ts";
import { literalPattern } from "../../text/pattern.ts";
import { inSlices } from "../../time/slices.ts";
import { now } from "../../time/wait.ts";
import { isWithin } from "../omc/confine.ts";
import { programFolders } from "../programs.ts";
import { contains } from "./format.ts";
import type { Place } from "./locations.ts";
import { isLocal, outlineIfAny } from "./outline.ts";
import { packageFolders } from "./project-files.ts";
import type { FileQuery } from "./query.ts";
import { MAX_BYTES } from "./source.ts";
import { followsDot } from "./words.ts";

interface Ecosystem {
  folder: string;
  code: RegExp;
  /** The files in which a project names what it depends on. */
  manifests: string[];
}

interface Package {
  name: string;
  path: string;
}

const ECOSYSTEMS: Readonly<Record<string, Ecosystem>> = {
  python: {
    folder: "site-packages",
    code: /\.py$/,
    manifests: ["pyproject.toml", "requirements.txt", "setup.py", "setup.cfg", "Pipfile"],
  },
  typescript: { folder: "node_modules", code: /\.[cm]?js$/, manifests: ["package.json"] },
};
const SEARCH_MS = 2000;
const MAX_NAMED = 20;

/** Notes on the installed packages that hold `.name`, if the places are those of a member. */
export async function packageNotes(query: FileQuery, name: string, places: Place[]): Promise<string[]> {
  const ecosystem = ECOSYSTEMS[query.server.launch.language.id];
  if (!ecosystem || !(await isMember(query, places))) return [];
  // Before a quote, `.name` is a file extension and no member.
  const use = new RegExp(`(?<!\\.)\\.${literalPattern(name)}(?![\\p{ID_Continue}$"'])`, "u");
  const deadline = now() + SEARCH_MS;
  const found: string[] = [];
  const unsearched: string[] = [];
  for (const each of installedPackages(query, ecosystem)) {
    await inSlices(now() < deadline ? filesOf(each.path) : [each.path], query.context.signal, (path) => {
      const isLate = now() >= deadline;
      if (isLate) unsearched.push(each.name);
      const line = !isLate && ecosystem.code.test(path) && firstLine(path, `.${name}`, use);
      if (line) found.push(`${each.name} (${query.show(path)}:${line})`);
      return !isLate && !line;
    });
  }
  const notes: string[] = [];
  if (found.length > 0) {
    const risk = "One that is handed this object would still use the old name";
    notes.push(
      `".${name}" occurs in ${counted(found.length, "installed package")}. ${risk}: ${firstFew(found, MAX_NAMED)}.`,
    );
  }
  if (unsearched.length > 0)
    notes.push(`Time ran out to search these installed packages for ".${name}": ${firstFew(unsearched, 5)}.`);
  return notes;
}

async function isMember(query: FileQuery, places: Place[]): Promise<boolean> {
  if (places.some((place) => followsDot(query.server.tree, place))) return true;
  const { path } = query.source;
  return (await outlineIfAny(query, path)).some(
    (each) =>
      (/^(Method|Property|Field)$/.test(each.kind) || (each.parent && !isLocal(each))) &&
      places.some((place) => place.path === path && contains(place.range, each.position)),
  );
}

/** Those that the project depends on directly come first, since they are the likeliest to be handed its objects. */
function installedPackages({ server, context }: FileQuery, { folder, manifests }: Ecosystem): Package[] {
  const { tree, launch } = server;
  // An environment may also be a link, lie above the repository, or be on PATH alone.
  const environments = programFolders(launch.root, context.origin)
    .map(dirname)
    .flatMap((path) => {
      if (basename(path) !== "node_modules") return packageFolders(path, "env") ?? [];
      return isWithin(dirname(path), launch.root) ? path : [];
    });
  const folders = [...new Set([...environments, ...tree.files.keys()])].filter((path) => path.endsWith(sep + folder));
  const packages: Package[] = [];
  for (const root of folders) {
    for (const { path, dirent, state, enter } of walk(root, "", { unreadable() {} })) {
      const name = state + dirent.name.replace(/\.py$/, "");
      if (dirent.name.startsWith("@")) enter(`${name}/`);
      else if (!/^\.|^__pycache__$|\.(dist|egg)-info$/.test(dirent.name)) packages.push({ name, path });
    }
  }
  const plain = (text: string): string => text.toLowerCase().replaceAll("_", "-");
  const declared = [launch.root, tree.root].flatMap((root) => manifests.map((name) => bytesOf(join(root, name)) ?? ""));
  const words = new Set(plain(declared.join(" ")).match(/[\w@/.-]+/g));
  return packages.sort((a, b) => +words.has(plain(b.name)) - +words.has(plain(a.name)));
}

/** A package is a folder, a link to one, or a single file. */
function* filesOf(root: string): Iterable<string> {
  yield root;
  for (const { path, dirent, enter } of walk(root, null, { unreadable() {} })) {
    if (!dirent.isDirectory()) yield path;
    else if (dirent.name !== "__pycache__") enter(null);
  }
}

function firstLine(path: string, literal: string, use: RegExp): number | undefined {
  const bytes = bytesOf(path);
  const text = bytes?.includes(literal) ? bytes.toString() : "";
  const at = text.search(use);
  return at < 0 ? undefined : text.slice(0, at).split("\n").length;
}

function bytesOf(path: string): Buffer | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(path) : undefined;
  } catch {
    // Most manifests are absent, and a link may lead nowhere.
    return undefined;
  }
}
