import { type Dirent, readdirSync } from "node:fs";
import { join, sep } from "node:path";

export interface WalkEntry<State> {
  path: string;
  dirent: Dirent;
  /** What the caller keeps for the folder that holds this entry. */
  state: State;
  /** Has the walk list this entry too. */
  enter(state: State): void;
}

export interface WalkHooks<State> {
  /** Gives a folder's state, where that depends on what is in it. */
  listed?(folder: string, dirents: Dirent[], state: State): State;
  /** Without this, a folder that cannot be listed ends the walk with its error. */
  unreadable?(folder: string, error: unknown): void;
}

/** Yields the entries of `root`, and then those of each folder that the caller enters, shallow ones first. */
export function* walk<State>(root: string, initial: State, hooks: WalkHooks<State> = {}): Iterable<WalkEntry<State>> {
  const folders = [{ folder: root, state: initial }];
  for (let { folder, state } of folders) {
    let dirents: Dirent[];
    try {
      dirents = readdirSync(folder, { withFileTypes: true });
      if (hooks.listed) state = hooks.listed(folder, dirents, state);
    } catch (error) {
      if (!hooks.unreadable) throw error;
      hooks.unreadable(folder, error);
      continue;
    }
    const prefix = join(folder, sep);
    for (const dirent of dirents) {
      const path = prefix + dirent.name;
      yield { path, dirent, state, enter: (inner) => void folders.push({ folder: path, state: inner }) };
    }
  }
}
