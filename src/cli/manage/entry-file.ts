import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Edit, editJsonc, editJsoncFile } from "../../config/edit.ts";
import { ConfigError } from "../../config/error.ts";
import { type JsonNode, member, parseJsonc, readText } from "../../config/jsonc.ts";
import { type Layout, readLayout } from "../../config/layout.ts";
import type { Origin } from "../../config/origin.ts";
import { CONFIG_NAME, findConfig } from "../../config/paths.ts";
import { readInsideProject } from "../../config/project/file.ts";
import { PROJECT_FILE, projectRoot } from "../../config/project/root.ts";
import { NEW_CONFIG, TOOLBOX } from "../../import/own-config.ts";
import { nearest } from "../../text/nearest.ts";
import { type CommandInput, type Option, UsageError } from "../command.ts";

export const PROJECT_OPTION: Option = { type: "boolean", help: `Change this project's ${PROJECT_FILE}` };

/** The user's config or a project's file, as a command edits it. Edits stay in memory until `save`. */
export class EntryFile {
  root: JsonNode;
  layout: Layout;
  private text: string;
  private readonly edits: Edit[] = [];

  constructor(
    readonly path: string,
    readonly isProject: boolean,
  ) {
    const exists = existsSync(path);
    this.text = exists ? (isProject ? readInsideProject : readText)(path) : "";
    this.root = parseJsonc(this.text, path);
    this.layout = readLayout(this.root);
    if (exists || isProject) return;
    // With no config the toolbox is served, and open windows must not lose it.
    for (const [key, value] of Object.entries({ ...NEW_CONFIG, [TOOLBOX.name]: TOOLBOX.entry })) this.set([key], value);
  }

  static ofUser(explicit: string | undefined, origin: Origin): EntryFile {
    if (explicit === "") throw new UsageError("the config's path is empty");
    return new EntryFile(findConfig(explicit, origin) ?? join(origin.home, CONFIG_NAME), false);
  }

  static ofProject(origin: Origin): EntryFile {
    return new EntryFile(join(projectRoot(origin), PROJECT_FILE), true);
  }

  /** The one that `--project` and `--config` choose. */
  static chosen({ options, selection, origin }: CommandInput): EntryFile {
    return options.project ? EntryFile.ofProject(origin) : EntryFile.ofUser(selection.config, origin);
  }

  get profiles(): string[] {
    return this.layout.profiles?.children.map(({ key }) => key) ?? [];
  }

  /** The entries of this name, in any letter case. */
  named(name: string): JsonNode[] {
    return this.layout.entries.filter(({ key }) => key.toLowerCase() === name.toLowerCase());
  }

  /** The one entry that a name stands for. */
  entry(name: string, origin: Origin): JsonNode {
    const named = this.named(name);
    const [entry, second] = named.length > 1 ? named.filter(({ key }) => key === name) : named;
    if (entry && !second) return entry;
    if (named.length > 0) {
      const lines = named.map(({ line }) => line).join(", ");
      throw new ConfigError(`${this.path} has several entries named "${name}", on lines ${lines}; rename all but one`);
    }
    const names = this.layout.entries.map(({ key }) => key);
    const [meant] = nearest(name, names, 1);
    const isProjects = !this.isProject && EntryFile.ofProject(origin).named(name).length > 0;
    const hint = isProjects
      ? " This project has one, which --project chooses."
      : meant
        ? ` Did you mean "${meant}"?`
        : "";
    throw new ConfigError(`${this.path} has no server "${name}".${hint}`);
  }

  /** An entry may be inside a section such as `mcpServers`. */
  pathOf({ key }: JsonNode): string[] {
    const section = this.root.children.find((node) => this.layout.entries.includes(member(node, key) as JsonNode));
    return section ? [section.key, key] : [key];
  }

  set(path: Edit["path"], value: unknown): void {
    this.edits.push({ path, value });
    this.text = editJsonc(this.text, [{ path, value }], this.path);
    this.root = parseJsonc(this.text, this.path);
    this.layout = readLayout(this.root);
  }

  /** Says whether that changed the file. */
  save(): boolean {
    return editJsoncFile(this.path, this.edits.splice(0));
  }
}
