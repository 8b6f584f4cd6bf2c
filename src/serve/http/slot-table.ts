import { Table } from "../../wire/table.ts";

/**
 * A table for values that hold an HTTP request and its response, which are large. A map's outgrown stores still point at
 * what was deleted, and V8 would move all that to the old generation. Here they point only at an emptied slot.
 */
export class SlotTable<Key, Value> {
  private readonly slots = new Table<Key, { value: Value | undefined }>();

  get size(): number {
    return this.slots.size;
  }

  get(key: Key): Value | undefined {
    return this.slots.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    this.slots.set(key, { value });
  }

  delete(key: Key): void {
    const slot = this.slots.get(key);
    if (slot) slot.value = undefined;
    this.slots.delete(key);
  }

  /** The values of this moment, oldest first. */
  values(): Value[] {
    return this.slots.list().flatMap(([, { value }]) => (value === undefined ? [] : [value]));
  }
}
