import { ConfigError } from "../../config/error.ts";
import { LiveConfig } from "../../config/live.ts";
import type { Origin } from "../../config/origin.ts";
import { profileProblem } from "../../config/profiles.ts";
import { applySelection, problemsOf } from "../../config/select.ts";
import type { Config, ServerConfig } from "../../config/types.ts";
import { readSettings, type ServeSettings } from "./settings.ts";

/** What a token and a path select. */
export interface Scope {
  profile: string | undefined;
  /** In lower case. */
  server: string | undefined;
}

/** The config as it is served to other people. No project's file is read. */
export class ServedConfig {
  settings: ServeSettings;
  private whole: Config;
  private isChecked = false;
  private readonly live: LiveConfig;
  private readonly selected = new Map<string, Config>();

  /** Throws a ConfigError if the file is missing or bad at the start. */
  constructor(
    file: string | undefined,
    private readonly origin: Origin,
    private readonly changed: () => void,
  ) {
    this.live = new LiveConfig(file, origin);
    this.whole = this.live.current();
    if (!this.whole.file) throw new ConfigError("there is no config file to serve; name one with --config");
    this.settings = readSettings(this.whole.serve);
    this.report();
  }

  get profiles(): string[] {
    return [...(this.whole.profiles?.keys() ?? [])];
  }

  /** Takes in whatever has been saved up to now. One look serves all the requests that are started together. */
  readonly check = (): void => {
    if (this.isChecked) return;
    this.isChecked = true;
    void Promise.resolve().then(() => {
      this.isChecked = false;
    });
    const latest = this.live.current();
    if (latest === this.whole) return;
    this.whole = latest;
    this.selected.clear();
    try {
      this.settings = readSettings(latest.serve);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.origin.warn(`the last good "$serve" stays in force: ${error.message}`);
    }
    this.report();
    this.changed();
  };

  hasProfile(profile: string | undefined): boolean {
    return (
      profile === undefined || (this.whole.profiles?.has(profile) === true && !profileProblem(this.whole, profile))
    );
  }

  /** It has no servers if the scope cannot be met. */
  select(scope: Scope): Config {
    const key = JSON.stringify([scope.profile, scope.server]);
    const config = this.selected.get(key) ?? applySelection(forUsers(this.whole, scope.profile), scope).config;
    // A server's name comes from the client, so only those that exist may take room.
    if (scope.server === undefined || config.servers.length > 0) this.selected.set(key, config);
    return config;
  }

  private report(): void {
    for (const problem of problemsOf(this.whole)) this.origin.warn(problem);
    for (const { problem } of this.whole.profiles?.values() ?? []) if (problem) this.origin.warn(problem);
    for (const server of this.whole.servers) {
      const objection = objectionTo(server);
      if (objection) this.origin.warn(`"${server.name}" is not served: ${objection}`);
    }
  }
}

/** Leaves out what the profile does not have, and all that quotes the config's text. */
function forUsers(whole: Config, profile: string | undefined): Config {
  const isIn = ({ profiles }: { profiles?: string[] | undefined }): boolean =>
    !profiles || (profile !== undefined && profiles.includes(profile));
  const problem = "Its entry has a mistake, which the gateway's log names.";
  return {
    ...whole,
    servers: whole.servers.filter((server) => isIn(server) && !objectionTo(server)).map(withoutInheritance),
    broken: whole.broken.filter(isIn).map((entry) => ({ ...entry, problem })),
    disabled: [],
    warnings: [],
  };
}

function objectionTo({ upstream, profiles, share }: ServerConfig): string | undefined {
  if (("builtin" in upstream || "module" in upstream) && !profiles)
    return 'it runs code on this machine, so its entry has to name the "profiles" that may use it';
  const borrowed = ["credentialId", "envFrom"].find((key) => key in upstream);
  if (borrowed && share !== "everyone")
    return `its ${borrowed} would lend this account's own credentials to every user; if that is meant, set "share": "everyone"`;
  return undefined;
}

/** On the user's own machine a module inherits every variable. Here those are the operator's. */
function withoutInheritance(server: ServerConfig): ServerConfig {
  return "module" in server.upstream ? { ...server, upstream: { inheritEnv: false, ...server.upstream } } : server;
}
