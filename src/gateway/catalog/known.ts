import type { Catalog, ListName, Lists } from "../../cache/catalog.ts";
import type { CatalogStore } from "../../cache/catalog-store.ts";
import { mask } from "../../config/mask.ts";
import type { Profile } from "../../upstreams/upstream.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import type { Server } from "../server.ts";
import { storable } from "./admit.ts";
import { LISTS } from "./fetch.ts";

/** Always the same empty list, so that it never looks like a change. */
export const NONE: never[] = [];
const REMEMBERED_DIRECTORIES = 16;
const UNSTORED = "unstored";

/** What is known of one server's catalog, in the store or else in memory. It never asks the server. */
export class KnownCatalog {
  private unstored: Catalog | undefined;

  constructor(
    protected readonly owner: Server,
    private readonly store: CatalogStore,
  ) {}

  /** The catalog, even if it has expired. */
  get known(): Catalog | undefined {
    const key = this.owner.catalogKey();
    return key === undefined ? this.unstored : this.store.read(this.owner.name, key);
  }

  get isInMemory(): boolean {
    return this.store.isInMemory(this.owner.name);
  }

  /** Changes whenever the stored catalog or its config does. Undefined while none is stored. */
  get stamp(): string | undefined {
    const key = this.owner.catalogKey();
    const stamp = key && this.store.stamp(this.owner.name);
    return stamp && `${key} ${stamp}`;
  }

  /** Undefined until the list has been fetched. */
  list<Name extends ListName>(name: Name): Lists[Name] | undefined {
    const catalog = this.known;
    if (!catalog) return undefined;
    if (name !== "tools" && !catalog.capabilities[LISTS[name].kind]) return NONE;
    const items = name === "resources" ? catalog.resources?.[process.cwd()] : catalog[name];
    return (items ?? (catalog.hung?.includes(name) ? NONE : undefined)) as Lists[Name] | undefined;
  }

  protected saveTools(tools: ToolDefinition[], { era, capabilities, instructions }: Profile): Promise<void> {
    return this.save({
      ...this.known,
      format: 1,
      key: this.owner.catalogKey() ?? UNSTORED,
      fetchedAt: Date.now(),
      era,
      capabilities,
      instructions: instructions && mask(instructions, this.owner.secrets),
      tools,
    });
  }

  protected async saveList(name: ListName, items: unknown[]): Promise<void> {
    const catalog = this.known;
    if (!catalog) return;
    await this.save({ ...catalog, [name]: name === "resources" ? withDirectory(catalog.resources, items) : items });
  }

  protected async save(catalog: Catalog): Promise<void> {
    if (catalog.key === UNSTORED) this.unstored = catalog;
    else await this.store.write(this.owner.name, catalog, storable(catalog, this.owner.secrets));
  }
}

function withDirectory(all: Catalog["resources"], items: unknown): Record<string, unknown> {
  const others = Object.entries(all ?? {}).filter(([directory]) => directory !== process.cwd());
  return Object.fromEntries([...others.slice(1 - REMEMBERED_DIRECTORIES), [process.cwd(), items]]);
}
