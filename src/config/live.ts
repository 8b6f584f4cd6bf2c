import { stripComments } from "jsonc-parser";
import { ConfigError } from "./error.ts";
import { type JsonNode, parseJsonc, readText } from "./jsonc.ts";
import { configIn, defaultConfig } from "./load.ts"; // deferred
import type { Origin } from "./origin.ts";
import { findConfig } from "./paths.ts";
import { Project } from "./project/project.ts";
import { withReadableRules } from "./rules.ts"; // deferred
import { applySelection, problemsOf, type Selected, type Selection } from "./select.ts";
import type { Config } from "./types.ts";
import { WatchedFile } from "./watched-file.ts";

/** Requests never wait for this. It only tells an idle host that its lists have changed, and stops removed servers. */
const POLL_MS = 1000;

/** The config as one session sees it. */
export interface ConfigView {
  readonly config: Config;
  /** Takes in whatever has been saved up to now. To be called before each request is judged. */
  check(): void;
  close(): void;
}

/** A config file as it is now, for any number of sessions. A missing or half-saved file changes nothing. */
export class LiveConfig {
  private latest: Config;
  private lastGood: Config;
  private file: WatchedFile | undefined;
  private lastProblem: string | undefined;
  private readonly views = new Set<ConfigView>();
  private readonly timer: NodeJS.Timeout;

  /** Throws a ConfigError if the file is bad at the start. `cached` may know what `validate` would give then. */
  constructor(
    explicit: string | undefined,
    private readonly origin: Origin,
    cached: (file: WatchedFile, validate: () => Config) => Config = (_, validate) => validate(),
  ) {
    if (explicit === "") throw new ConfigError("the config's path is empty");
    const file = this.find(explicit);
    this.file = file;
    this.lastGood = file ? cached(file, () => configIn(parsed(file), origin)) : defaultConfig(origin);
    this.latest = this.lastGood;
    this.timer = setInterval(() => {
      for (const view of this.views) view.check();
    }, POLL_MS).unref();
  }

  /** The whole config as it was last saved. It is the same object until that changes. */
  current(): Config {
    const found = this.file ? undefined : this.find(undefined);
    this.file ??= found;
    if (this.file && (found || this.file.check())) this.reload(this.file);
    return this.latest;
  }

  /**
   * Follows one selection in the project of `origin`, and reports its problems there. It throws a ConfigError if the selection cannot be
   * met now. If that happens later, the view has no servers until it can.
   */
  follow(selection: Selection, origin: Origin, changed: (config: Config) => void): ConfigView {
    let whole = this.current();
    const project = new Project(selection, origin);
    let selected = applySelection(project.applyTo(whole), selection);
    // A server that waits for trust must find its window still open.
    if (selected.failure && selected.config.withheld.length === 0) throw new ConfigError(selected.failure);
    let reported: string[] = [];
    const report = ({ config, failure }: Selected): void => {
      const problems = [...problemsOf(config), ...(failure ? [`nothing is served for now: ${failure}`] : [])];
      for (const problem of problems) if (!reported.includes(problem)) origin.warn(problem);
      reported = problems;
    };
    report(selected);
    const view: ConfigView = {
      get config(): Config {
        return selected.config;
      },
      check: () => {
        const hasProjectChanged = project.check();
        if (this.current() === whole && !hasProjectChanged) return;
        whole = this.latest;
        selected = applySelection(project.applyTo(whole), selection);
        report(selected);
        changed(selected.config);
      },
      close: () => void this.views.delete(view),
    };
    this.views.add(view);
    return view;
  }

  close(): void {
    clearInterval(this.timer);
    this.views.clear();
  }

  private find(explicit: string | undefined): WatchedFile | undefined {
    const path = findConfig(explicit, this.origin);
    return path === undefined ? undefined : new WatchedFile(path);
  }

  private reload(file: WatchedFile): void {
    // An empty file is a valid config with no servers, and also what every save looks like for a moment.
    if (typeof file.content === "string" && stripComments(file.content).trim() === "") return;
    let root: JsonNode | undefined;
    try {
      root = parsed(file);
      this.latest = this.lastGood = configIn(root, this.origin);
      this.lastProblem = undefined;
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      if (root?.type === "object") this.latest = withReadableRules(this.lastGood, root);
      if (error.message !== this.lastProblem) this.origin.warn(`the last good config stays in force: ${error.message}`);
      this.lastProblem = error.message;
    }
  }
}

function parsed({ content, path }: WatchedFile): JsonNode {
  if (content instanceof ConfigError) throw content;
  // Reading a file that seems to be missing names the real cause.
  return parseJsonc(content ?? readText(path), path);
}
