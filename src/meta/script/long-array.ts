// As objects, rows take several times the memory of their JSON. So a long array's rows are parsed a batch at a time,
// and dropped again if the script has neither changed nor kept them. A change shows in a comparison with the JSON. A row
// that is kept shows in a weak reference, which QuickJS empties as soon as nothing else holds its object.

/** Whether a script has the means to mark a row in a way that neither check sees. Its arrays are then parsed whole. */
export function canHideChanges(code: string): boolean {
  return /Weak(Map|Set)|definePropert|__define[GS]etter__/.test(code);
}

/**
 * Runs inside the sandbox. It returns the function that makes a long array from its id and the sizes of its batches.
 * `load` gives a batch's JSON, and `release` says that none of an array's will be asked for again.
 */
export const LONG_ARRAY = `(function ({ parseMarked, parseAgain }, load, release) {
  const OPEN_BATCHES = 4;
  // A script that comes back to a batch more often than this would spend its time on parsing.
  const MAX_LOADS = 3;
  const { getPrototypeOf, is, isExtensible, keys } = Object;
  const { ownKeys } = Reflect;
  const CONTAINERS = [Object.prototype, Array.prototype];
  const Weak = WeakRef;
  const isContainer = (x) => {
    const prototype = typeof x === "object" && x !== null && getPrototypeOf(x);
    return prototype === CONTAINERS[0] || prototype === CONTAINERS[1];
  };

  // Also adds a weak reference to each object in the value, outermost first. "inner" has the nested objects seen so far.
  const isUnchanged = (value, fresh, references, inner) => {
    if (typeof value !== "object" || value === null || getPrototypeOf(value) !== getPrototypeOf(fresh)) return false;
    if (references.push(new Weak(value)) > 1) {
      // One object in two places would come back from the JSON as two.
      if (inner.has(value)) return false;
      inner.add(value);
    }
    const names = ownKeys(value), expected = ownKeys(fresh);
    if (names.length !== expected.length || !isExtensible(value)) return false;
    for (let at = 0; at < names.length; at++) {
      const name = names[at], member = fresh[name];
      if (name !== expected[at]) return false;
      if (!(typeof member === "object" && isContainer(member) ? isUnchanged(value[name], member, references, inner) : is(value[name], member))) return false;
    }
    return true;
  };
  // The fresh value, with those of the old one's objects that are still in use.
  const withSurvivors = (fresh, survivors) => {
    const survivor = survivors.shift();
    for (const name of keys(fresh)) if (isContainer(fresh[name])) fresh[name] = withSurvivors(fresh[name], survivors);
    return survivor ?? fresh;
  };

  // Drops a batch's rows, except those that the script has changed or still holds a part of.
  const close = (batch) => {
    const { rows } = batch, fresh = parseAgain(batch.json), references = [], inner = new WeakSet();
    batch.json = batch.rows = undefined;
    for (let at = 0; at < rows.length; at++) {
      if (!isContainer(fresh[at])) continue;
      references.length = 0;
      let isKept = !isUnchanged(rows[at], fresh[at], references, inner);
      if (!isKept) {
        rows[at] = undefined;
        for (let each = 0; each < references.length && !isKept; each++) isKept = references[each].deref() !== undefined;
        if (isKept) rows[at] = references[0].deref() ?? withSurvivors(fresh[at], references.map((weak) => weak.deref()));
      }
      if (isKept) (batch.kept ??= [])[at] = rows[at];
    }
  };

  const TRAPS = ["set", "defineProperty", "deleteProperty", "ownKeys", "getOwnPropertyDescriptor", "preventExtensions"];
  const READS_ALL = ["sort", "toSorted", "reverse", "toReversed", "concat"];

  // The handler of a proxy. It holds no closures, which would keep a dropped array from being freed at once.
  class Rows {
    open = [];
    length = 0;
    constructor(id, sizes) {
      this.id = id;
      this.batches = sizes.map((size, number) => ({ number, start: this.length, end: (this.length += size), loads: 0 }));
      this.latest = this.batches[0];
    }
    get(target, key, receiver) {
      const index = this.indexOf(key);
      if (index < 0) {
        if (READS_ALL.includes(key)) this.fill(target);
        return Reflect.get(target, key, receiver);
      }
      if (index < this.latest.start || index >= this.latest.end) this.latest = this.batchOf(index);
      const batch = this.latest;
      if (!batch.rows) {
        if (this.open.length === OPEN_BATCHES) close(this.open.shift());
        if (this.parse(batch).loads < MAX_LOADS) this.open.push(batch);
        else batch.json = undefined;
      }
      return batch.rows[index - batch.start];
    }
    has(target, key) {
      return this.indexOf(key) >= 0 || key in target;
    }
    indexOf(key) {
      const index = typeof key === "string" ? +key : -1;
      return index < this.length && "" + (index | 0) === key ? index : -1;
    }
    batchOf(index) {
      let low = 0, high = this.batches.length - 1;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (this.batches[middle].end <= index) low = middle + 1;
        else high = middle;
      }
      return this.batches[low];
    }
    parse(batch) {
      batch.json = load(this.id, batch.number);
      batch.rows = (batch.loads++ ? parseAgain : parseMarked)(batch.json);
      batch.kept?.forEach((row, at) => (batch.rows[at] = row));
      batch.kept = undefined;
      return batch;
    }
    // Makes it an ordinary array, for whatever changes it or needs all of it. If memory runs out on the way, the script
    // may catch that, so the batches stay usable until the end.
    fill(target) {
      this.open.length = 0;
      for (const batch of this.batches) {
        let at = batch.start;
        for (const row of batch.rows ?? this.parse(batch).rows) target[at++] = row;
        batch.json = undefined;
      }
      this.batches = this.latest = undefined;
      for (const trap of [...TRAPS, "get", "has"]) this[trap] = undefined;
      release(this.id);
    }
  }
  for (const trap of TRAPS) {
    Rows.prototype[trap] = function (target, ...rest) {
      this.fill(target);
      return Reflect[trap](target, ...rest);
    };
  }

  const made = new Map();
  return (id, sizes) => {
    for (const [earlier, weak] of made) if (!weak.deref() && made.delete(earlier)) release(earlier);
    const rows = new Rows(id, sizes), target = [];
    made.set(id, new Weak(rows));
    target.length = rows.length;
    return new Proxy(target, rows);
  };
})`;
