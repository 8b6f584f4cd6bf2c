import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** How many files call `Cart.total` and `formatPrice`. */
export const PAGES = 6;

const CART = `import { formatPrice } from "./money";

export interface Item {
  price: number;
  count: number;
}

export class Cart {
  constructor(readonly items: Item[]) {}

  /** The price of all items, in cents. */
  total(): number {
    let sum = 0;
    for (const item of this.items) {
      sum += item.price * item.count;
    }
    return sum;
  }

  label(): string {
    return formatPrice(this.total());
  }
}
`;

const MONEY = `export function formatPrice(cents: number): string {
  return (cents / 100).toFixed(2);
}

/** Rounds to five cents. */
export function roundCash(cents: number): number {
  return Math.round(cents / 5) * 5;
}
`;

/** Writes a small TypeScript project, with `unrelated` more files that only make it larger. */
export function writeShop(project: string, unrelated: number): void {
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  };
  const compilerOptions = { strict: true, module: "preserve", lib: ["es2015"], types: [], skipLibCheck: true };
  write("tsconfig.json", JSON.stringify({ compilerOptions }));
  write("src/cart.ts", CART);
  write("src/money.ts", MONEY);
  for (let index = 0; index < PAGES; index++) write(`src/pages/page${index}.ts`, page(index));
  for (let index = 0; index < unrelated; index++) {
    write(`src/other/part${index % 400}/module${index}.ts`, `export const double${index} = (n: number) => n * 2;\n`);
  }
}

function page(index: number): string {
  return `import type { Cart } from "../cart";
import { formatPrice } from "../money";

export function render${index}(cart: Cart): string {
  const rows = cart.items.map((item) => String(item.count));
  const due = cart.total();
  return [...rows, formatPrice(due)].join(", ");
}
`;
}
