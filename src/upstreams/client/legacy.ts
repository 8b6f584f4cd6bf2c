import { settlesWithin, sleep } from "../../time/wait.ts";
import { Json } from "../../wire/json.ts";
import { IDENTITY, LEGACY_VERSION, LEGACY_VERSIONS, LIST_KINDS } from "../../wire/protocol.ts";
import type { Caller, Profile, Upstream } from "../upstream.ts";
import type { Channel } from "./channel.ts";
import type { Connection } from "./connection.ts";
import { askingForLinks } from "./links.ts";
import { readProfile, versionsNamedBy } from "./profile.ts";

const PING_WAIT_MS = 250;
const ROOTS_APPLY_MS = 50;

/** A server of the revisions 2024-11-05 to 2025-11-25. */
export class LegacyUpstream implements Upstream {
  private logLevel: string | undefined;
  private rootsWait: Promise<void> | undefined;
  private hasWaitedForRoots = false;
  /** The roots that the server was last told to ask for, and its last question before that. It may never ask again. */
  private announced: { roots: string; after: object | undefined } | undefined;

  private constructor(
    private readonly connection: Connection,
    readonly profile: Profile,
  ) {}

  static async open(connection: Connection, channel: Channel): Promise<LegacyUpstream> {
    const { launch, idleCaller } = connection.context;
    // The gateway announces a modern host's changes, since that era has no way to.
    const { roots } = launch.capabilities;
    const capabilities = {
      ...launch.capabilities,
      ...(roots && !launch.legacyVersion && { roots: { listChanged: true } }),
    };
    const initialize = async (protocolVersion: string): Promise<Json> => {
      const params = Json.of({ protocolVersion, capabilities, clientInfo: IDENTITY });
      const result = await connection.request("initialize", params);
      channel.agreed?.(result.get("protocolVersion")?.string ?? protocolVersion);
      return result;
    };
    const wanted = launch.legacyVersion ?? LEGACY_VERSION;
    const result = await initialize(wanted).catch((refusal) => {
      const other = LEGACY_VERSIONS.find((version) => version !== wanted && versionsNamedBy(refusal).includes(version));
      return other ? initialize(other) : Promise.reject(refusal);
    });
    const upstream = new LegacyUpstream(connection, readProfile("legacy", result));
    connection.missed = () => upstream.catchUp();
    await connection.notify("notifications/initialized");
    upstream.setLogLevel(idleCaller.logLevel);
    return upstream;
  }

  request(method: string, given: Json, caller: Caller): Promise<Json> {
    const lacksTasks = given.get("task") && !this.profile.capabilities.tasks?.requests?.tools?.call;
    const params = lacksTasks ? given.with({ task: undefined }) : given;
    const { launch } = this.connection.context;
    if (!launch.isShared) this.setLogLevel(caller.logLevel);
    const mayBeStale = !launch.legacyVersion && this.connection.questions.roots;
    const needsRoots = (!this.hasWaitedForRoots || mayBeStale) && caller.session && launch.capabilities.roots;
    const before = needsRoots ? (): Promise<void> => this.updateRoots(caller) : undefined;
    return askingForLinks(caller, () => this.connection.call(method, params, caller, undefined, before));
  }

  rootsChanged(): void {
    this.connection.notify("notifications/roots/list_changed");
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  setLogLevel(level: string | undefined): void {
    if (!level || level === this.logLevel || !this.profile.capabilities.logging) return;
    this.logLevel = level;
    // The host's side filters by level too, so a refusal changes nothing that the host can see.
    this.connection.request("logging/setLevel", Json.of({ level })).catch(() => {});
  }

  /** A refused stream may mean a lost session, in which case reading the lists or subscribing again opens a new one. */
  private catchUp(): void {
    const { context } = this.connection;
    const changing = LIST_KINDS.filter((kind) => this.profile.capabilities[kind]?.listChanged);
    for (const kind of changing) context.notification(`notifications/${kind}/list_changed`, Json.EMPTY);
    context.missedUpdates();
  }

  /** A modern host says that its roots have changed only when it is asked, so a server that uses them has it asked. */
  private async updateRoots(caller: Caller): Promise<void> {
    if (this.hasWaitedForRoots) {
      const textOf = (answer: Promise<Json> | undefined): Promise<string | undefined> | undefined =>
        answer?.then(
          (result) => result.get("roots")?.text,
          () => undefined,
        );
      const now = await textOf(caller.ask("roots/list", Json.EMPTY, caller.cancellation));
      const question = this.connection.questions.roots;
      const known = question === this.announced?.after ? this.announced?.roots : await textOf(question?.answer);
      if (now && now !== known) {
        this.announced = { roots: now, after: question };
        this.rootsChanged();
        this.rootsWait = this.awaitRoots();
      }
    }
    this.rootsWait ??= this.awaitRoots();
    return this.rootsWait;
  }

  /**
   * Servers ask for roots right after the handshake, and count on having them long before the first call.
   * A lazy start leaves no such gap, so the first call makes one.
   */
  private async awaitRoots(): Promise<void> {
    // A modern host can be asked only during a call: a server that asked earlier has to ask again.
    const { launch, settings } = this.connection.context;
    if (this.connection.questions.roots?.hadCall === false && !launch.legacyVersion && !this.announced)
      this.rootsChanged();
    // If the server means to ask, it does so before it answers a ping.
    await settlesWithin(this.connection.request("ping", Json.EMPTY), PING_WAIT_MS);
    if (this.connection.questions.roots) {
      await settlesWithin(this.connection.questions.roots.answer, settings().startTimeoutMs);
      await sleep(ROOTS_APPLY_MS);
    }
    this.hasWaitedForRoots = true;
  }
}
