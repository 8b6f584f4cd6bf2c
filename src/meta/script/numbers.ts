// Numbers in scripts. One that a double would change crosses into and out of the sandbox as a string with a random
// prefix. Inside, an integer is a BigInt and any other an object, and the operators compute with both exactly.

import { quoting } from "../../wire/exact.ts";
import { FORMATTED } from "../results/compare.ts";
import { compareDecimals } from "../results/decimal.ts";

export const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d[\\d.eE+-]*)"`, "g");
const QUOTED_NUMBER = new RegExp(`"(?:-?[\\d.]+|-?Infinity|NaN|${FORMATTED.source.slice(1, -1)})"`, "u");

export function isInexact(digits: string): boolean {
  const number = Number(digits);
  if (/^-?\d+$/.test(digits)) return !Number.isSafeInteger(number);
  return !Number.isFinite(number) || compareDecimals(digits, String(number)) !== 0;
}

/** JSON for the sandbox. A leading space says that it has numbers to look after, which takes a slower parser. */
export function marked(json: string): string {
  if (/[\d.]{16}|\d[eE][+-]?\d{3}/.test(json)) return ` ${quoting(json, isInexact, MARK)}`;
  return QUOTED_NUMBER.test(json) ? ` ${json}` : json;
}

export function unmarked(json: string): string {
  return json.replace(MARKED, "$1");
}

/** Runs inside the sandbox. It defines `__exact`, which `withCheckedOperators` calls, and returns JSON for the gateway. */
export const NUMBERS = String.raw`(function (MARK, calculate, compareDigits, compareDates, toFixed, marked, unmarked) {
  const { parse, stringify } = JSON;
  const NativeNumber = Number;
  const { isInteger, isSafeInteger, isFinite } = Number;
  const { abs, round } = Math;
  const INTEGER = /^-?\d+$/;
  const DECIMAL = /^-?\d+(\.\d+)?$/;
  const NOT_FINITE = /^(NaN|-?Infinity)$/;
  const FORMATTED = RegExp(${JSON.stringify(FORMATTED.source)}, "u");
  // The strings in results that are numbers. Other strings behave as they always do.
  const quoted = new Set();
  // And those that are numbers with signs in them, such as money, or that are not finite.
  const formatted = new Set();
  // One object for each long decimal, so that it works as a key.
  const decimals = new Map();

  class Decimal {
    constructor(digits) { this.digits = digits; }
    toString() { return this.digits; }
    toFixed(places = 0) { return toFixed(this.digits, String(places)); }
    toNumber() { return NativeNumber(this.digits); }
    toPrecision(digits) { return digits === undefined ? this.digits : this.toNumber().toPrecision(digits); }
    toLocaleString() { return this.digits; }
    [Symbol.toPrimitive](hint) {
      if (hint === "string") return this.digits;
      throw new TypeError(this.digits + " would be rounded here. Use + - * / and comparisons, or x.toNumber() to round it");
    }
  }
  const number = (digits) => {
    const double = NativeNumber(digits);
    if (digits.length <= 15 && DECIMAL.test(digits)) return double;
    if (INTEGER.test(digits)) return isSafeInteger(double) ? double : BigInt(digits);
    if (isFinite(double) && compareDigits(digits, String(double)) === "0") return double;
    if (!decimals.has(digits)) decimals.set(digits, Object.freeze(new Decimal(digits)));
    return decimals.get(digits);
  };
  const isLong = (x) => typeof x === "bigint" || x instanceof Decimal;
  const rounded = (x) => (x instanceof Decimal ? x.toNumber() : x);
  const isSpecial = (x) => (typeof x === "string" ? quoted.has(x) : isLong(x));
  const isNumeric = (x) => (typeof x === "string" ? DECIMAL.test(x) : isFinite(x) || isLong(x));
  const refuseFormatted = (x) => {
    if (!formatted.has(x)) return;
    if (NOT_FINITE.test(x)) throw new TypeError(stringify(x) + " is no finite number. Leave such values out first, as in isFinite(x)");
    const bare = /,\d\d?\D*$/.test(x) ? "x.replace(/[^\\d,()-]/g, '').replace(',', '.')" : "x.replace(/[^\\d.()-]/g, '')";
    throw new TypeError(stringify(x) + " is a formatted number. Take the signs out first, as in Number(" + bare + ")");
  };
  const needsCare = (a, b) => (isSpecial(a) || isSpecial(b)) && isNumeric(a) && isNumeric(b);
  const compare = (a, b) => {
    const x = NativeNumber(String(a)), y = NativeNumber(String(b));
    return x < y ? -1 : x > y ? 1 : a === b ? 0 : +compareDigits(String(a), String(b));
  };
  // NaN unless both are dates. Those that are spelt alike are in order as text, which is much quicker.
  const orderOfDates = (a, b) => {
    if (typeof a !== "string" || typeof b !== "string" || a[4] !== "-" || b[4] !== "-") return NaN;
    const areAlike = a.length === b.length && a[10] === b[10] && (a.length === 10 || (a.at(-1) === "Z" && b.at(-1) === "Z"));
    return areAlike ? NaN : +compareDates(a, b);
  };
  const isPlainObject = (x) => typeof x === "object" && x !== null && x.constructor === Object && x.valueOf === Object.prototype.valueOf;
  const refuse = (a, operator, b, advice) => {
    const show = (x) => (typeof x === "string" ? stringify(x) : String(x));
    throw new TypeError(show(a) + " " + operator + " " + show(b) + ": " + advice);
  };
  const NULL_AS_ZERO = "null would count as 0. Leave it out first, as in x !== null, or write x ?? 0";
  const exactly = (operator, a, b) => number(calculate(operator, String(a), String(b)));
  const exact = { number };

  for (const operator of ["<", "<=", ">", ">="]) {
    const native = Function("a", "b", "return a" + operator + "b");
    exact[operator] = (a, b) => {
      if (typeof a === "number" && typeof b === "number") return native(a, b);
      refuseFormatted(a), refuseFormatted(b);
      if ((a === null || b === null) && isNumeric(a ?? b)) {
        // A row with no value matches no filter, so it is an error only where JavaScript would let it through.
        return native(compare(a ?? 0, b ?? 0), 0) && refuse(a, operator, b, NULL_AS_ZERO);
      }
      if (needsCare(a, b)) return native(compare(a, b), 0);
      if (isPlainObject(a) || isPlainObject(b)) refuse(a, operator, b, "an object has no order. Use a field of it");
      const order = orderOfDates(a, b);
      return order === order ? native(order, 0) : native(a, b);
    };
  }
  const equality = (native) => (a, b) => {
    if (a === b) return true;
    if (typeof a === "number" && typeof b === "number") return false;
    if (typeof a !== "string" || typeof b !== "string") {
      if (isFinite(a) || isFinite(b)) for (const x of [a, b]) if (formatted.has(x) && !NOT_FINITE.test(x)) refuseFormatted(x);
      return needsCare(a, b) ? compare(a, b) === 0 : native(a, b);
    }
    if (orderOfDates(a, b) === 0) return true;
    // They may be prices or versions.
    const isOneNumber = (a.includes(".") || b.includes(".")) && needsCare(a, b) && compare(a, b) === 0;
    return isOneNumber && refuse(a, "==", b, "these are one number but two texts. Write x * 1 for a number, or Object.is(a, b) for texts");
  };
  const isSame = (exact["==="] = equality(() => false));
  const isLike = (exact["=="] = equality((a, b) => !(a instanceof Decimal || b instanceof Decimal) && a == b));
  exact["!=="] = (a, b) => !isSame(a, b);
  exact["!="] = (a, b) => !isLike(a, b);

  // The power of ten that makes a short decimal whole. A double with more digits is no decimal that anyone wrote.
  const scaleOf = (x) => {
    if (abs(x) < 1e6 && round(x * 1e9) / 1e9 !== x) return 0;
    for (let scale = 1; scale <= 1e9 && abs(x * scale) < 1e15; scale *= 10) if (round(x * scale) / scale === x) return scale;
    return 0;
  };
  // Computes with short decimals as whole numbers, so that 0.1 + 0.2 is 0.3.
  const inDecimal = (operator, native, a, b) => {
    const p = scaleOf(a), q = p && scaleOf(b);
    if (!q) return native(a, b);
    const isProduct = operator === "*";
    const scale = isProduct ? p * q : p > q ? p : q;
    const x = round(a * (isProduct ? p : scale)), y = round(b * (isProduct ? q : scale));
    const whole = native(x, y);
    if (abs(x) < 1e15 && abs(y) < 1e15 && !(abs(whole) >= 1e15)) return operator === "/" ? whole : whole / scale;
    return isProduct || operator === "/" ? native(a, b) : exactly(operator, a, b);
  };

  for (const operator of ["+", "-", "*", "/", "%", "**"]) {
    const native = Function("a", "b", "return a" + operator + "b");
    const canOverflow = "+-*".includes(operator);
    exact[operator] = (a, b) => {
      if (typeof a === "number" && typeof b === "number") {
        if (operator !== "**" && !(isInteger(a) && isInteger(b))) return inDecimal(operator, native, a, b);
        const result = native(a, b);
        if (result <= 9007199254740991 && result >= -9007199254740991) return result;
        return canOverflow && isSafeInteger(a) && isSafeInteger(b) ? exactly(operator, a, b) : result;
      }
      if (typeof a === "bigint" && typeof b === "bigint" && operator !== "/") return native(a, b);
      if ((a === null || b === null) && isSpecial(a ?? b)) return exact[operator](a ?? 0, b ?? 0);
      const hasText = typeof a === "string" || typeof b === "string";
      if (!needsCare(a, b)) {
        if (operator !== "+" || typeof a !== typeof b || isSpecial(a) || isSpecial(b)) refuseFormatted(a), refuseFormatted(b);
        return operator === "+" && hasText ? (a instanceof Decimal ? a.digits : a) + (b instanceof Decimal ? b.digits : b) : native(a, b);
      }
      if (operator === "+" && hasText) {
        refuse(a, "+", b, "a number in quotes would be joined as text. Write x * 1 to add it, or a template string to join it");
      }
      if (operator === "**") return native(rounded(toNumber(a)), rounded(toNumber(b)));
      return exactly(operator, a, b);
    };
  }
  for (const operator of ["|", "&", "^", "<<", ">>", ">>>"]) {
    const native = Function("a", "b", "return a" + operator + "b");
    exact[operator] = (a, b) => native(typeof a === "string" ? exact.plus(a) : a, typeof b === "string" ? exact.plus(b) : b);
  }
  exact["BigInt /"] = (a, b) => (typeof a === "bigint" && typeof b === "bigint" ? a / b : exact["/"](a, b));
  exact.plus = (x) => (isLong(x) ? x : quoted.has(x) ? number(x) : formatted.has(x) ? toNumber(x) : +x);
  exact.negate = (x) => (x instanceof Decimal || quoted.has(x) ? exactly("-", 0, x) : -exact.plus(x));
  exact.update = (object, key, operator) => {
    const before = object[key];
    return (value) => (object[key] = exact[operator](before, value));
  };
  Object.defineProperty(globalThis, "__exact", { value: exact });

  // A conversion is how scripts take a number out of its quotes, so it must not change the number.
  const converting = (native) => (...args) => {
    const [x, radix = 10] = args;
    if (formatted.has(x) && !x.endsWith("%") && !NOT_FINITE.test(x)) refuseFormatted(x);
    if (native !== nativeParseInt && (x instanceof Decimal || quoted.has(x))) return number(String(x));
    if (x instanceof Decimal) args[0] = x.digits;
    const isWhole = typeof x === "bigint" || (typeof x === "string" && INTEGER.test(x));
    return isWhole && (native !== nativeParseInt || radix === 10) && !isSafeInteger(NativeNumber(x)) ? BigInt(x) : native(...args);
  };
  const nativeParseInt = parseInt;
  const toNumber = converting(NativeNumber);
  globalThis.parseInt = Number.parseInt = converting(parseInt);
  globalThis.parseFloat = Number.parseFloat = converting(parseFloat);
  globalThis.Number = new Proxy(NativeNumber, { apply: (_, __, args) => toNumber(...args) });
  // A long number passes the tests that any other does.
  for (const [owner, name] of [[globalThis, "isNaN"], [globalThis, "isFinite"], [Number, "isFinite"]]) {
    const native = owner[name];
    owner[name] = (x) => native(isLong(x) ? 0 : x);
  }
  Number.isInteger = (x) => typeof x === "bigint" || isInteger(x);
  exact.typeof = (x) => (isLong(x) ? "number" : typeof x);
  exact["BigInt typeof"] = (x) => (x instanceof Decimal ? "number" : typeof x);

  for (const name of Object.getOwnPropertyNames(Math)) {
    const native = Math[name];
    const sign = { max: 1, min: -1 }[name];
    if (typeof native !== "function" || native.length === 0) continue;
    Math[name] = (...args) => {
      if (formatted.size > 0) args.forEach(refuseFormatted);
      // As in SQL, a null is left out.
      if (sign) args = args.filter((x) => x !== null);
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
      return native(...values.map(rounded));
    };
  }
  const define = ({ prototype }, name, make) => Object.defineProperty(prototype, name, { value: make(prototype[name]) });
  const { every, forEach } = Array.prototype;
  for (const name of ["sort", "toSorted"]) {
    define(Array, name, (native) => function (order) {
      if (order === undefined) {
        forEach.call(this, refuseFormatted);
        const nullsLast = (a, b) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b));
        return native.call(this, every.call(this, (x) => x === null || isNumeric(x)) ? nullsLast : undefined);
      }
      return native.call(this, (a, b) => {
        const sign = order(a, b);
        if (sign !== sign) throw new TypeError("the function that sorts gave NaN. Leave out what is no number first");
        return isLong(sign) ? compare(sign, 0) : sign;
      });
    });
  }
  // The double nearest to 1.005 is below it, and would be rounded down.
  define(NativeNumber, "toFixed", (native) => function (places = 0) {
    const text = native.call(this, places);
    return isInteger(+this) || !scaleOf(+this) ? text : toFixed(String(+this), String(places | 0));
  });

  // One column gives an id in quotes and another gives it bare. A lookup finds either, as "===" does.
  const twinOf = (x) => {
    if (typeof x === "string") return quoted.has(x) && String(number(x)) === x ? number(x) : x;
    return (typeof x === "number" || isLong(x)) && quoted.has(String(x)) ? String(x) : x;
  };
  for (const [type, own] of [[Map, [decimals]], [Set, [quoted, formatted]]]) {
    const { has } = type.prototype;
    for (const name of ["has", "get", "set", "add", "delete"].filter((name) => name in type.prototype)) {
      for (const collection of own) collection[name] = type.prototype[name];
      define(type, name, (native) => function (key, value) {
        const twin = quoted.size === 0 ? key : twinOf(key);
        return native.call(this, twin !== key && has.call(this, twin) && !has.call(this, key) ? twin : key, value);
      });
    }
  }
  for (const [name, none] of [["includes", false], ["indexOf", -1], ["lastIndexOf", -1]]) {
    define(Array, name, (native) => function (wanted, ...from) {
      const found = native.call(this, wanted, ...from);
      return found === none && twinOf(wanted) !== wanted ? native.call(this, twinOf(wanted), ...from) : found;
    });
  }

  const parseMarked = (json, reviver) => {
    if (json[0] !== " ") return parse(json, reviver);
    return parse(json, function (key, value) {
      if (typeof value === "string") {
        if (value.startsWith(MARK)) value = number(value.slice(MARK.length));
        else if (DECIMAL.test(value)) quoted.add(value);
        else if (FORMATTED.test(value) || NOT_FINITE.test(value)) formatted.add(value);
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
  // For JSON whose numbers in quotes have been noted already.
  const parseAgain = (json) => (json.includes(MARK) ? parseMarked(json) : parse(json));
  return { parseMarked, parseAgain, stringifyMarked };
})`;
