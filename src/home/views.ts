import { readdirSync } from "node:fs";
import { sep } from "node:path";
import type { Origin } from "../config/origin.ts";
import { createOnce } from "../disk/create-once.ts";
import { digestOf } from "../text/digest.ts";
import { fingerprint } from "../text/fingerprint.ts";
import { folderOf } from "./files.ts";

/** The home's `views/`. Hosts keep views across restarts, so what tells them apart has to last too. */
export class ViewFiles {
  private readonly folder: string;
  private secret: string | undefined;
  private readonly keys = new Map<string, string>();

  constructor(origin: Origin) {
    this.folder = folderOf(origin, "views");
  }

  /** What only this server's views are given. */
  keyOf(server: string): string {
    this.secret ??= this.created("secret", () => crypto.randomUUID());
    const key = this.keys.get(server) ?? digestOf([this.secret, server]);
    this.keys.set(server, key);
    return key;
  }

  noteServed(server: string): void {
    this.created(fileOf(server), () => "");
  }

  /** Those of the servers whose views some host has been given. */
  served(servers: string[]): string[] {
    try {
      const files = readdirSync(this.folder);
      return servers.filter((server) => files.includes(fileOf(server)));
    } catch {
      return [];
    }
  }

  private created(name: string, contents: () => string): string {
    try {
      return createOnce(this.folder + sep + name, contents).toString() || contents();
    } catch {
      // On a full disk, views still work until the session ends.
      return contents();
    }
  }
}

function fileOf(server: string): string {
  return `${fingerprint(server)}.served`;
}
