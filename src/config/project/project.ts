import { join } from "node:path";
import { type JsonNode, LocatedError, parseJsonc } from "../jsonc.ts";
import type { Origin } from "../origin.ts";
import type { Config } from "../types.ts";
import { WatchedFile } from "../watched-file.ts";
import { readInsideProject, readProjectFile, shortProblem } from "./file.ts"; // deferred
import { hideBehind, hostFilesOf, serverNamesIn } from "./host-files.ts";
import { localScope } from "./local-scope.ts";
import { allOff, overlay } from "./overlay.ts"; // deferred
import { PROJECT_FILE, projectRoot } from "./root.ts";
import { Source } from "./source.ts";
import { Trust } from "./trust.ts"; // deferred

/** All that a session's folder adds to the user's config: the project's file, the trust in it, and the host's own files. */
export class Project {
  private readonly root: string;
  private readonly own: Source<JsonNode>;
  private readonly hostFiles: Source<string[]>[];
  /** Opened once there is something to trust. */
  private trust: Trust | undefined;

  constructor(
    { profile, server }: { profile?: string | undefined; server?: string | undefined },
    private readonly origin: Origin,
  ) {
    const root = projectRoot(origin);
    const path = join(root, PROJECT_FILE);
    this.root = root;
    this.own = new Source(new WatchedFile(path, readInsideProject), root, (text) => parseJsonc(text, path));
    // Under `--server` the host knows that server by a name of its own, and chooses between the two itself.
    this.hostFiles = (server === undefined ? hostFilesOf(profile, root, origin) : []).map(
      (file) => new Source(new WatchedFile(file), root, (text) => serverNamesIn(text, file)),
    );
    if (server === undefined && profile === "claude-code") this.hostFiles.push(localScope(root, origin));
  }

  /** Says whether any of its files has changed since the last check. */
  check(): boolean {
    let hasChanged = this.own.check();
    for (const file of this.hostFiles) hasChanged = file.check() || hasChanged;
    return this.trust?.file.check() || hasChanged;
  }

  applyTo(user: Config): Config {
    let config = this.own.path === user.file ? user : this.withOwnFile(user);
    for (const { path, value, problem } of this.hostFiles) {
      if (value && path !== user.file) config = hideBehind(config, path, value);
      if (problem) config = warned(config, `${problem} (a server that is new in this file hides none of yours)`);
    }
    return config;
  }

  private withOwnFile(user: Config): Config {
    const { value, problem } = this.own;
    if (!value) return problem ? allOff(user, problem) : user;
    try {
      const file = readProjectFile(value);
      if (file.proposals.size > 0) this.trust ??= new Trust(this.root, this.origin);
      const config = overlay(user, file, (name) => {
        const proposal = file.proposals.get(name);
        return Boolean(proposal && this.trust?.has(proposal));
      });
      return problem ? warned(config, `the project's last good file stays in force: ${problem}`) : config;
    } catch (error) {
      if (!(error instanceof LocatedError)) throw error;
      return allOff(user, shortProblem(error));
    }
  }
}

function warned(config: Config, warning: string): Config {
  return { ...config, warnings: [...config.warnings, warning] };
}
