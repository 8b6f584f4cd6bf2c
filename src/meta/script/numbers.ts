// Numbers in scripts. One that a double would change crosses into and out of the sandbox as a string with a random
// prefix. Inside, an integer is a BigInt and any other an object, and the operators compute with both exactly.

import { quoting } from "../../wire/exact.ts";
import { FORMATTED } from "../results/compare.ts";
import { compareDecimals } from "../results/decimal.ts";

export const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d[\\d.eE+-]*)"`, "g");

export function isInexact(digits: string): boolean {
  const number = Number(digits);
  if (/^-?\d+$/.test(digits)) return !Number.isSafeInteger(number);
  return !Number.isFinite(number) || compareDecimals(digits, String(number)) !== 0;
}

/** JSON for the sandbox. A leading space says that it has numbers to look after, which takes a slower parser. */
export function marked(json: string): string {
  if (/[\d.]{16}|\d[eE][+-]?\d{3}/.test(json)) return ` ${quoting(json, isInexact, MARK)}`;
  return /"[-(]?\p{Sc}? ?-?\d[\d.,]* ?[\p{Sc}%]?\)?"/u.test(json) ? ` ${json}` : json;
}

export function unmarked(json: string): string {
  return json.replace(MARKED, "$1");
}

/** Runs inside the sandbox. It defines `__exact`, which `withCheckedOperators` calls, and returns JSON for the gateway. */
export const NUMBERS = String.raw`(function (MARK, calculate, compareDigits, toFixed, marked, unmarked) {
  const { parse, stringify } = JSON;
  const NativeNumber = Number;
  const { isSafeInteger, isFinite } = Number;
  const INTEGER = /^-?\d+$/;
  const DECIMAL = /^-?\d+(\.\d+)?$/;
  const FORMATTED = RegExp(${JSON.stringify(FORMATTED.source)}, "u");
  // The strings in results that are numbers. Other strings behave as they always do.
  const quoted = new Set();
  // And those that are numbers with signs in them, such as money.
  const formatted = new Set();
  // One object for each long decimal, so that it works as a key.
  const decimals = new Map();

  class Decimal {
    constructor(digits) { this.digits = digits; }
    toString() { return this.digits; }
    toFixed(places = 0) { return toFixed(this.digits, String(places)); }
    [Symbol.toPrimitive](hint) {
      if (hint === "string") return this.digits;
      throw new TypeError(this.digits + " would be rounded here. Use + - * / and comparisons, or Number(x) to round it");
    }
  }
  const number = (digits) => {
    const rounded = NativeNumber(digits);
    if (INTEGER.test(digits)) return isSafeInteger(rounded) ? rounded : BigInt(digits);
    if (isFinite(rounded) && compareDigits(digits, String(rounded)) === "0") return rounded;
    if (!decimals.has(digits)) decimals.set(digits, Object.freeze(new Decimal(digits)));
    return decimals.get(digits);
  };
  const isLong = (x) => typeof x === "bigint" || x instanceof Decimal;
  const isSpecial = (x) => (typeof x === "string" ? quoted.has(x) : isLong(x));
  const isNumeric = (x) => (typeof x === "string" ? DECIMAL.test(x) : isFinite(x) || isLong(x));
  const refuseFormatted = (x) => {
    if (!formatted.has(x)) return;
    throw new TypeError(stringify(x) + " is a formatted number. Take the signs out first, as in Number(x.replace(/[$%,]/g, ''))");
  };
  const needsCare = (a, b) => (isSpecial(a) || isSpecial(b)) && isNumeric(a) && isNumeric(b);
  const compare = (a, b) => {
    const x = NativeNumber(String(a)), y = NativeNumber(String(b));
    return x < y ? -1 : x > y ? 1 : a === b ? 0 : +compareDigits(String(a), String(b));
  };
  const refuse = (a, operator, b, advice) => {
    const show = (x) => (typeof x === "string" ? stringify(x) : String(x));
    throw new TypeError(show(a) + " " + operator + " " + show(b) + ": " + advice);
  };
  const exactly = (operator, a, b) => number(calculate(operator, String(a), String(b)));
  const exact = { number };

  for (const operator of ["<", "<=", ">", ">="]) {
    const native = Function("a", "b", "return a" + operator + "b");
    exact[operator] = (a, b) => {
      if (typeof a === "number" && typeof b === "number") return native(a, b);
      refuseFormatted(a), refuseFormatted(b);
      return needsCare(a, b) ? native(compare(a, b), 0) : native(a, b);
    };
  }
  const equality = (native) => (a, b) => {
    if (a === b) return true;
    if ((typeof a === "string" && typeof b === "string") || !needsCare(a, b)) return native(a, b);
    return compare(a, b) === 0;
  };
  const isSame = (exact["==="] = equality(() => false));
  const isLike = (exact["=="] = equality((a, b) => !(a instanceof Decimal || b instanceof Decimal) && a == b));
  exact["!=="] = (a, b) => !isSame(a, b);
  exact["!="] = (a, b) => !isLike(a, b);

  for (const operator of ["+", "-", "*", "/", "%", "**"]) {
    const native = Function("a", "b", "return a" + operator + "b");
    const canOverflow = "+-*".includes(operator);
    exact[operator] = (a, b) => {
      if (typeof a === "number" && typeof b === "number") {
        const result = native(a, b);
        if (result <= 9007199254740991 && result >= -9007199254740991) return result;
        return canOverflow && isSafeInteger(a) && isSafeInteger(b) ? exactly(operator, a, b) : result;
      }
      if (typeof a === "bigint" && typeof b === "bigint") return native(a, b);
      const hasText = typeof a === "string" || typeof b === "string";
      if (!needsCare(a, b)) {
        if (operator !== "+" || typeof a !== typeof b) refuseFormatted(a), refuseFormatted(b);
        return operator === "+" && hasText ? (a instanceof Decimal ? a.digits : a) + (b instanceof Decimal ? b.digits : b) : native(a, b);
      }
      if (operator === "+" && hasText) {
        refuse(a, "+", b, "a number in quotes would be joined as text. Write x * 1 to add it, or a template string to join it");
      }
      if (operator === "**") return native(toNumber(a), toNumber(b));
      return exactly(operator, a, b);
    };
  }
  for (const operator of ["|", "&", "^", "<<", ">>", ">>>"]) {
    const native = Function("a", "b", "return a" + operator + "b");
    exact[operator] = (a, b) => native(typeof a === "string" ? exact.plus(a) : a, typeof b === "string" ? exact.plus(b) : b);
  }
  exact.plus = (x) => (isLong(x) ? x : quoted.has(x) ? number(x) : +x);
  exact.negate = (x) => (x instanceof Decimal || quoted.has(x) ? exactly("-", 0, x) : -x);
  exact.update = (object, key, operator) => {
    const before = object[key];
    return (value) => (object[key] = exact[operator](before, value));
  };
  Object.defineProperty(globalThis, "__exact", { value: exact });

  // To round a fraction is what a conversion is for. A whole number would become another one, so it is kept.
  const converting = (native) => (...args) => {
    const [x, radix = 10] = args;
    if (formatted.has(x) && !x.endsWith("%")) refuseFormatted(x);
    if (x instanceof Decimal) args[0] = x.digits;
    const isWhole = typeof x === "bigint" || (typeof x === "string" && INTEGER.test(x));
    return isWhole && (native !== nativeParseInt || radix === 10) && !isSafeInteger(NativeNumber(x)) ? BigInt(x) : native(...args);
  };
  const nativeParseInt = parseInt;
  const toNumber = converting(NativeNumber);
  globalThis.parseInt = Number.parseInt = converting(parseInt);
  globalThis.parseFloat = Number.parseFloat = converting(parseFloat);
  globalThis.Number = new Proxy(NativeNumber, { apply: (_, __, args) => toNumber(...args) });

  for (const name of Object.getOwnPropertyNames(Math)) {
    const native = Math[name];
    const sign = { max: 1, min: -1 }[name];
    if (typeof native !== "function" || native.length === 0) continue;
    Math[name] = (...args) => {
      if (formatted.size > 0) args.forEach(refuseFormatted);
      if (!args.some(isSpecial)) return native(...args);
      const values = args.map((x) => (quoted.has(x) ? number(x) : x));
      if (!values.some(isLong)) return native(...values);
      const [x] = values;
      if (sign && values.every(isNumeric)) return values.reduce((best, each) => (sign * compare(each, best) > 0 ? each : best));
      if (name === "abs") return compare(x, 0) < 0 ? exact.negate(x) : x;
      if (name === "floor") return exactly("//", x, 1);
      if (name === "ceil") return exact.negate(exactly("//", x, -1));
      if (name === "round") return exactly("//", exactly("+", x, 0.5), 1);
      if (name === "trunc") return exactly("-", x, exactly("%", x, 1));
      return native(...values.map((each) => (each instanceof Decimal ? NativeNumber(each.digits) : each)));
    };
  }
  const define = (name, make) => Object.defineProperty(Array.prototype, name, { value: make(Array.prototype[name]) });
  for (const name of ["sort", "toSorted"]) {
    define(name, (native) => function (order) {
      if (order === undefined) Array.prototype.forEach.call(this, refuseFormatted);
      if (order === undefined) return native.call(this, Array.prototype.every.call(this, isNumeric) ? compare : undefined);
      return native.call(this, (a, b) => {
        const sign = order(a, b);
        return isLong(sign) ? compare(sign, 0) : sign;
      });
    });
  }

  const parseMarked = (json, reviver) => {
    if (json[0] !== " ") return parse(json, reviver);
    return parse(json, function (key, value) {
      if (typeof value === "string") {
        if (value.startsWith(MARK)) value = number(value.slice(MARK.length));
        else if (DECIMAL.test(value)) quoted.add(value);
        else if (FORMATTED.test(value)) formatted.add(value);
      }
      return typeof reviver === "function" ? reviver.call(this, key, value) : value;
    });
  };
  const stringifyMarked = (value, replacer, space) =>
    stringify(value, function (key, each) {
      if (typeof replacer === "function") each = replacer.call(this, key, each);
      return isLong(each) ? MARK + String(each) : each;
    }, space);
  JSON.parse = (text, reviver) => {
    // The engine checks the syntax, and words the error.
    parse(text);
    return parseMarked(marked(String(text)), reviver);
  };
  JSON.stringify = (value, replacer, space) => {
    let json = stringifyMarked(value, replacer, space);
    if (json && Array.isArray(replacer)) json = stringify(parse(json), replacer, space);
    return json?.includes(MARK) ? unmarked(json) : json;
  };
  return { parseMarked, stringifyMarked };
})`;
