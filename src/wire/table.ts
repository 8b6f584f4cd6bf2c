const MIN_TURNOVER = 256;

/**
 * A map for entries that come and go by the thousand. Once a plain Map is old, V8 allocates each of its new backing
 * stores as old too, and they keep finished requests alive until a full collection. This one is renewed before that.
 */
export class Table<Key, Value> {
  private entries = new Map<Key, Value>();
  private turnover = 0;

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.entries.set(key, value);
  }

  delete(key: Key): void {
    this.entries.delete(key);
    if (++this.turnover < MIN_TURNOVER + 4 * this.entries.size) return;
    this.entries = new Map(this.entries);
    this.turnover = 0;
  }

  /** The entries of this moment, oldest first. */
  list(): [Key, Value][] {
    return [...this.entries];
  }
}
