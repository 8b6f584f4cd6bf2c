import type { Contents } from "../../cache/catalog.ts";
import type { ServerConfig } from "../../config/types.ts";
import { AcceptedFiles } from "../../home/accepted.ts";
import type { KnownList, Lease } from "../../pool/lease.ts";
import { fingerprint } from "../../text/fingerprint.ts";
import { messageOf } from "../../text/message.ts";
import type { Upstream } from "../../upstreams/upstream.ts";
import type { ToolDefinition } from "../../wire/protocol.ts";
import { type Change, newlyClaimsReadOnly } from "./compare.ts";
import { judge, type Verdict } from "./judge.ts";

/** A catalog as the model may have it, given what has been accepted. */
export interface Served {
  /** Differs wherever the rest does. */
  digest: string;
  /** The names of the tools that wait for a review. */
  held: ReadonlySet<string | undefined>;
  /** The names of those whose claim to be read-only does. */
  doubted: ReadonlySet<string | undefined>;
  /** All of them, without any claim to be read-only that has not been accepted. */
  tools(): ToolDefinition[] | undefined;
  instructions(): string | undefined;
}

/** For how long a server may add to the first tools that it lists. */
const STARTING_MS = 10_000;

/** Follows one lease's tools, and what has been accepted of them. */
export class ChangeWatch {
  readonly files: AcceptedFiles;
  private latest: { of: string; served: Served; stamp: string | undefined; hasChanges: boolean } | undefined;
  private known: KnownList | undefined;
  private lent: string | undefined;
  /** The place in which this lease has seen the first definitions, and which process gave them when. */
  private first: { where: string; upstream: Upstream; fetchedAt: number } | undefined;

  constructor(
    readonly lease: Lease,
    private readonly settings: Pick<ServerConfig, "onChange"> & { pin?: string | undefined },
  ) {
    this.files = new AcceptedFiles(lease.launch.origin, lease.launch);
  }

  /** Undefined while no catalog is known. */
  get served(): Served | undefined {
    const known = this.lease.known("tools");
    if (!known) return undefined;
    if (known === this.known && this.latest) return this.latest.served;
    this.known = known;
    const where = whereOf(known.source);
    if (`${known.digest} ${where}` !== this.latest?.of) this.judge(known, where, known.source.place.folders);
    return this.latest?.served;
  }

  /** A new list is judged at once. If this window asked no more, the record would keep one that was incomplete. */
  toolsChanged(): void {
    if (this.latest) void this.served;
  }

  /** Takes up a review that has been made since. Says whether that changes what is served. */
  revalidate(): boolean {
    const { latest } = this;
    if (!latest?.hasChanges || this.files.stamp === latest.stamp) return false;
    this.latest = undefined;
    return this.served?.digest !== latest.served.digest;
  }

  private judge({ digest, contents, fetchedAt, isLent }: KnownList, where: string, folders: string[]): void {
    const { launch, stored } = this.lease;
    const holds = this.settings.onChange === "hold";
    const stamp = this.files.stamp;
    const { first } = this;
    const upstream = this.lease.instance?.link.running;
    const sighting = {
      key: launch.catalog.key,
      where,
      digest,
      contents,
      folders,
      pin: this.settings.pin,
      lent: this.lent,
      stored: () =>
        stored.all.map((header) => ({
          where: whereOf(header),
          digest: header.digests.tools ?? "",
          folders: header.place.folders,
          contents: () => stored.read(header),
        })),
      isStarting:
        first?.where === where && first.upstream === upstream && Math.abs(fetchedAt - first.fetchedAt) < STARTING_MS,
    };
    // The user's own tools need no review.
    const isOwn = "builtin" in launch.upstream || "module" in launch.upstream;
    const { changes, isFirst, record }: Verdict = isOwn ? { changes: [] } : judge(this.files, sighting, holds);
    this.lent = isLent ? digest : undefined;
    if (isFirst && upstream) this.first = { where, upstream, fetchedAt };
    try {
      record?.();
    } catch (error) {
      launch.origin.warn(
        `${launch.name}: its tools cannot be recorded, so a change may go unnoticed: ${messageOf(error)}`,
      );
    }
    this.latest = {
      of: `${digest} ${where}`,
      stamp,
      hasChanges: changes.length > 0,
      served: servedOf(digest, contents, changes, holds),
    };
  }
}

function whereOf({ place, offered }: KnownList["source"]): string {
  return fingerprint(JSON.stringify([place.projects, offered]));
}

function servedOf(digest: string, contents: () => Contents | undefined, changes: Change[], holds: boolean): Served {
  const held = new Set(holds ? changes.map(({ tool }) => tool) : []);
  const doubted = new Set(changes.filter(newlyClaimsReadOnly).map(({ tool }) => tool));
  const withoutClaim = (tool: ToolDefinition): ToolDefinition =>
    doubted.has(tool.name) ? { ...tool, annotations: { ...tool.annotations, readOnlyHint: false } } : tool;
  const accepted = changes.find(({ tool }) => tool === undefined)?.before as string | undefined;
  return {
    digest:
      held.size + doubted.size > 0 ? `${digest} ${fingerprint(JSON.stringify([[...held], [...doubted]]))}` : digest,
    held,
    doubted,
    tools: () => (doubted.size > 0 ? contents()?.tools.map(withoutClaim) : contents()?.tools),
    instructions: () => (held.has(undefined) ? accepted : contents()?.instructions),
  };
}
