import { Json } from "../../wire/json.ts";
import { skipValue } from "../../wire/scan.ts";

const PAGE_BYTES = 1024 * 1024;
const LONG_ITEMS = 1024 * 1024;

/** A long list in four bytes an item. Each is the address of JSON, in the result itself or in a page written for it. */
export class List {
  constructor(
    private readonly space: AddressSpace,
    private readonly addresses: Uint32Array,
  ) {}

  get length(): number {
    return this.addresses.length;
  }

  at(index: number): Json {
    return this.space.read(this.addresses[index] as number);
  }

  *eachItem(): Generator<Json> {
    for (const address of this.addresses) yield this.space.read(address);
  }

  /** The items at these places. It writes over `places`. */
  reordered(places: Uint32Array): List {
    for (let at = 0; at < places.length; at++) places[at] = this.addresses[places[at] as number] as number;
    return new List(this.space, places);
  }
}

export class ListBuilder {
  private readonly space = new AddressSpace();
  private addresses = new Uint32Array(16);
  private length = 0;
  private page = Buffer.alloc(0);
  private used = 0;

  /** Adds a value that stays where it lies. */
  refer(json: Json): void {
    this.add(this.space.addressOf(json.buffer(), json.start));
  }

  /** Adds a short value by its JSON text. */
  write(text: string): void {
    // A character takes up to three bytes, and the comma keeps two numbers apart.
    const most = 3 * text.length + 1;
    if (this.used + most > this.page.length) {
      this.page = Buffer.allocUnsafeSlow(Math.max(most, Math.min(2 * this.page.length + 4096, PAGE_BYTES)));
      this.used = 0;
    }
    this.add(this.space.addressOf(this.page, this.used));
    this.used += this.page.write(`${text},`, this.used);
  }

  finish(): List {
    return new List(this.space, this.addresses.subarray(0, this.length));
  }

  private add(address: number): void {
    if (this.length === this.addresses.length) {
      // Room that is never written to takes no memory, while each outgrown array stays until it is collected.
      const larger = new Uint32Array(this.length < LONG_ITEMS ? 4 * this.length : this.length + 16 * LONG_ITEMS);
      larger.set(this.addresses);
      this.addresses = larger;
    }
    this.addresses[this.length++] = address;
  }
}

/** Numbers the bytes of several buffers as if they lay end to end. */
class AddressSpace {
  private readonly buffers: { bytes: Buffer; base: number }[] = [];
  private readonly bases = new Map<Buffer, number>();
  private size = 0;

  addressOf(bytes: Buffer, offset: number): number {
    let base = this.bases.get(bytes);
    if (base === undefined) {
      base = this.size;
      this.size += bytes.length;
      if (this.size > 0xffff_ffff) throw new Error("it builds far more than the result holds");
      this.bases.set(bytes, base);
      this.buffers.push({ bytes, base });
    }
    return base + offset;
  }

  read(address: number): Json {
    let [low, high] = [0, this.buffers.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.buffers[middle]?.base ?? 0) <= address) low = middle;
      else high = middle - 1;
    }
    const { bytes, base } = this.buffers[low] as AddressSpace["buffers"][number];
    return Json.checked(bytes, address - base, skipValue(bytes, address - base));
  }
}
