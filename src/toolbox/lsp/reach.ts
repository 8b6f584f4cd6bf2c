// Works out where a server reads beyond the repository's tree: from project files, the environment and imports.

import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { text as textOfStream } from "node:stream/consumers";
import { messageOf } from "../../text/message.ts";
import { isRecord } from "../../text/record.ts";
import { inSlices } from "../../time/slices.ts";
import { settlesWithin } from "../../time/wait.ts";
import type { ToolContext, ToolOrigin } from "../../tools/tool.ts";
import { startProcess } from "../../upstreams/stdio/process.ts";
import { realPath } from "../access.ts";
import { ancestorsOf, projectAncestors } from "../folders.ts";
import { findProgram } from "../programs.ts";
import { TSSERVER } from "./languages.ts";
import type { LspLaunch } from "./launch.ts";
import { fixedPart, NAMED_IN, type Named, namedInPythonSettings } from "./named-paths.ts";
import { OutsideFiles } from "./outside.ts";
import { packageFolders } from "./project-files.ts";
import type { FileTree } from "./tree.ts";
import { waitFor } from "./waiting.ts";

const RELATIVE_IMPORTS: Readonly<Record<string, RegExp>> = {
  typescript: /(?:\b(?:from|import|require)[\s(]*["'](?=\.)|<reference\s+path=["'])([^"'\n]+)/g,
  c: /#\s*include\s*"([^"\n]+)/g,
};
const PRINT_SEARCH_PATH =
  "import os, site, sys; own = os.path.dirname(os.__file__); " +
  "paths = [p for p in sys.path + [site.getusersitepackages()] if p and p != own]; " +
  "sys.stdout.buffer.write(os.fsencode(os.pathsep.join(paths)))";
const PYTHON_MS = 30_000;

export class Reach {
  /** The files whose imports are followed. A file that changes is taken out. */
  readonly scanned = new Set<string>();
  private readonly projectFiles = new Set<string>();
  private readonly lists = new WeakSet<object>();
  private readonly stopper = new AbortController();
  private readonly outside: OutsideFiles;
  private readonly links: string;
  private readonly startedAt = Date.now();
  private work: Promise<void> = Promise.resolve();
  private failure: string | undefined;

  constructor(
    private readonly launch: LspLaunch,
    private readonly tree: FileTree,
    private readonly origin: ToolOrigin,
  ) {
    this.outside = new OutsideFiles(tree, launch.language, this.stopper.signal);
    this.links = [...tree.linkedFolders].join();
    this.enqueue(() => this.followProject());
  }

  /** What an answer has to say, if not everything is followed. */
  get gap(): string | undefined {
    const { unfollowed } = this.outside;
    const cause = this.failure ?? (unfollowed && `there are too many folders to follow, from ${unfollowed} on`);
    return cause && `This may miss recent changes to packages or to files outside the repository: ${cause}.`;
  }

  /** The files that were edited since the last time, or nothing if the server has to start afresh. */
  async takeEdits(globs: string[], context: ToolContext): Promise<string[] | undefined> {
    // Some servers say themselves where they read, at a time of their own choosing.
    for (const glob of globs.splice(0)) {
      this.enqueue(async () => {
        const { since } = this.outside;
        this.outside.since = this.startedAt;
        await (glob.includes("**") ? this.followDeep(fixedPart(glob)) : this.outside.follow(fixedPart(glob), false));
        this.outside.since = since;
      });
    }
    await waitFor(this.work, `the list of files that ${this.launch.spec.program} reads`, context);
    const edits = await this.outside.takeEdits();
    return this.outside.isStale || this.links !== [...this.tree.linkedFolders].join() ? undefined : edits;
  }

  /** Follows lists of files that the server has loaded. A list that is the same object as before is passed over. */
  followLoaded(load: (signal: AbortSignal) => Promise<Iterable<string>[]>): void {
    this.enqueue(async () => {
      const askedAt = Date.now();
      for (const list of await load(this.stopper.signal)) {
        if (!this.lists.has(list)) await this.followImports(list);
        this.lists.add(list);
      }
      this.outside.since = askedAt;
    });
  }

  stop(): void {
    this.stopper.abort();
  }

  private enqueue(step: () => Promise<void>): void {
    this.work = this.work.then(step).catch((error) => {
      this.failure ??= messageOf(error);
    });
  }

  /** Follows all that can be known before the server has loaded anything. */
  private async followProject(): Promise<void> {
    const { outside, tree } = this;
    const { root, language, spec, configuration } = this.launch;
    const { env } = this.origin;
    const listed = (name: string): string[] => (env[name] ?? "").split(delimiter).filter(isAbsolute);
    const files = ancestorsOf(root).flatMap((folder) => (language.roots ?? []).map((name) => join(folder, name)));
    await this.followNamed({ deep: [root], files });
    if (language.roots?.includes("package.json")) {
      // Only tsserver can be asked which files of the packages it has loaded.
      for (const folder of ancestorsOf(root)) await outside.follow(join(folder, "node_modules"), spec !== TSSERVER);
    } else if (language.id === "python") {
      const environments = [join(root, ".venv"), ...listed("VIRTUAL_ENV")];
      await this.followNamed({ deep: environments.flatMap((path) => packageFolders(path, "env") ?? []) });
      await this.followNamed(namedInPythonSettings(JSON.stringify(configuration), join(root, "settings")));
      await this.followNamed({ deep: await this.pythonSearchPath() });
    } else if (language.id === "go") {
      await this.followNamed({ files: listed("GOWORK") });
    } else if (language.id === "c") {
      const deep = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].flatMap(listed);
      for (const folder of ["/usr/include", "/usr/local/include"])
        await outside.follow(resolve(root, folder), true, true);
      await this.followNamed({ deep, files: [join(root, "build", "compile_commands.json")] });
    }
    if (language.data) return;
    for (const link of tree.linkedFolders) {
      // Servers read hidden folders and packages only where one of the above names them.
      const name = basename(link);
      if (!name.startsWith(".") && !packageFolders(link, name))
        await this.followDeep(link, tree.isIgnored(link, false));
    }
  }

  /** Follows these files, and the places of their relative imports, which may be missing. */
  private async followImports(paths: Iterable<string>): Promise<void> {
    const { id } = this.launch.language;
    const pattern = RELATIVE_IMPORTS[id];
    const queue = [...paths];
    const folders = new Set<string>();
    await inSlices(queue, this.stopper.signal, (path) => {
      if (!pattern || this.scanned.has(path)) return;
      this.scanned.add(path);
      folders.add(dirname(path));
      if (path.includes("node_modules")) return;
      for (const [, name = ""] of this.read(path).matchAll(pattern)) {
        const target = resolve(dirname(path), name);
        folders.add(dirname(target));
        if (id !== "c") folders.add(target);
        else queue.push(target);
      }
    });
    for (const folder of folders) if (!this.tree.follows(folder)) await this.outside.follow(folder, false);
  }

  /** A folder such as the home folder is no project, and is not gone into. */
  private async followDeep(folder: string, isBulk = false): Promise<void> {
    const real = realPath(folder);
    const isTooWide = projectAncestors(real, this.origin).length === 0;
    const isListed = this.launch.spec === TSSERVER && basename(folder) === "node_modules";
    await this.outside.follow(folder, !isTooWide && !isListed, isBulk);
  }

  private async followNamed({ deep = [], flat = [], files = [] }: Named): Promise<void> {
    for (const folder of new Set(deep)) await this.followDeep(folder);
    for (const folder of new Set(flat)) await this.outside.follow(folder, false);
    for (const file of files) {
      if (this.projectFiles.has(file)) continue;
      this.projectFiles.add(file);
      if (existsSync(file) || !this.tree.follows(dirname(file))) this.outside.poll(file);
      const text = this.read(file);
      if (text) await this.followNamed(NAMED_IN[this.launch.language.id]?.(text, file) ?? {});
    }
  }

  /** Where the interpreter that the server uses finds packages, which covers editable installs and `PYTHONPATH`. */
  private async pythonSearchPath(): Promise<string[]> {
    const { root, configuration } = this.launch;
    const given = isRecord(configuration.python) && configuration.python.pythonPath;
    const python =
      typeof given === "string"
        ? given
        : ((await findProgram("python3", root, this.origin)) ?? (await findProgram("python", root, this.origin)));
    const options = { cwd: root, env: this.origin.env };
    const child = python && (await startProcess(python, ["-c", PRINT_SEARCH_PATH], options).catch(() => undefined));
    if (!child) return [];
    child.stderr.resume();
    const output = textOfStream(child.stdout);
    const inTime = await settlesWithin(output, PYTHON_MS);
    await child.stop();
    if (!inTime) throw new Error(`${python} did not say where it finds packages`);
    return (await output).split(delimiter).filter(isAbsolute);
  }

  private read(file: string): string {
    try {
      const isAllowed = this.tree.files.has(file) || !this.tree.isPrivate(realPath(file));
      return isAllowed && statSync(file).isFile() ? readFileSync(file, "utf8") : "";
    } catch {
      // Most project files are absent, and an import may lead nowhere.
      return "";
    }
  }
}
