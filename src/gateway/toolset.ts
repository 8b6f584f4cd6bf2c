import type { ServerSettings } from "../config/types.ts";
import { nearest } from "../text/nearest.ts";
import type { ToolDefinition } from "../wire/protocol.ts";
import { NameTable, type Naming, type Tool } from "./names.ts";
import { type Policy, toolMatcher } from "./policy.ts";

const GLOB_SETTINGS = ["used", "allow", "deny", "confirm", "readTools"] as const;

/** One catalog's tools as one server's settings see them. Each view is worked out when first needed. */
export class Toolset {
  /** Whether the user has been told of its `unmatchedGlobs`. */
  isChecked = false;
  private names: NameTable<ToolDefinition> | undefined;
  private readonly matches = new Map<string, boolean>();
  private permittedTools: Tool[] | undefined;

  constructor(
    private readonly config: ServerSettings & { name: string },
    private readonly naming: Naming,
    readonly definitions: ToolDefinition[],
    readonly policy: Policy,
    readonly digest: string,
  ) {}

  /** Includes refused tools, so that a refusal can say why. */
  get table(): NameTable<ToolDefinition> {
    this.names ??= new NameTable(this.naming, this.definitions);
    return this.names;
  }

  get permitted(): Tool[] {
    this.permittedTools ??= this.table.entries.filter((tool) => !this.policy.refusal(tool));
    return this.permittedTools;
  }

  get permittedDefinitions(): ToolDefinition[] {
    return this.permitted.map((tool) => tool.item);
  }

  /** The tools to list, in the order of `used`. */
  get used(): Tool[] {
    return [
      ...new Set(this.config.used.flatMap((glob) => this.permitted.filter(toolMatcher(this.config.name, [glob])))),
    ];
  }

  hasMatch(glob: string): boolean {
    const has =
      this.matches.get(glob) ?? (glob === "*" || this.table.entries.some(toolMatcher(this.config.name, [glob])));
    this.matches.set(glob, has);
    return has;
  }

  /** The names and globs in the settings that match no tool and have no excuse, which is usually a typing mistake. */
  unmatchedGlobs(isExcused: (glob: string) => boolean): string[] {
    return GLOB_SETTINGS.flatMap((setting) =>
      (this.config[setting] ?? [])
        .filter((glob) => !isExcused(glob) && !this.hasMatch(glob))
        .map((glob) => {
          const names = this.permitted.map((tool) => tool.item.name);
          const [near] = nearest(glob, names, 1);
          return `"${glob}" in "${setting}" matches none of its tools${near ? `. Did you mean "${near}"?` : ""}`;
        }),
    );
  }
}
