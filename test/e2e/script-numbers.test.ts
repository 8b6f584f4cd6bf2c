import { expect, test } from "vitest";
import { textOf, withMock } from "../support/host.ts";
import { POSTGRES_ROWS } from "../support/postgres-rows.ts";

const BARE = '{"id":9007199254740993,"next":9007199254740994,"fine":1.000000000000000001}';
const fetching = (text) =>
  `await call("mock__raw", ${JSON.stringify({ result: JSON.stringify({ content: [{ type: "text", text }] }) })})`;
const DATA = `const r = ${fetching(POSTGRES_ROWS)}, b = ${fetching(BARE)};`;

/** Runs them all in one script, and gives the JSON or the error of each. */
async function outcomes(expressions) {
  const { host } = await withMock();
  const attempts = expressions.map((expression) => `attempt(() => ${expression})`);
  const code = `${DATA} const attempt = (f) => { try { return JSON.stringify(f()) } catch (e) { return e.message } }; return [${attempts}]`;
  const answers = JSON.parse(textOf(await host.call("facade__run", { code })));
  return Object.fromEntries(expressions.map((expression, at) => [expression, answers[at]]));
}

test("a script gets the numeric answer, or an error that says what to write", async () => {
  const expected = {
    b: BARE,
    "[b.id + 1, b.next - b.id, b.id / 2, -b.fine, b.fine * 2]":
      "[9007199254740994,1,4503599627370496.5,-1.000000000000000001,2.000000000000000002]",
    '[b.id === 9007199254740993, b.id == 9007199254740992, b.id === "9007199254740993", b.fine > 1]':
      "[true,false,true,true]",
    "[9007199254740991 + 2, Number(b.id), parseInt(r[1].id), +r[1].id]":
      "[9007199254740993,9007199254740993,1000000000000000001,1000000000000000001]",
    "[Math.max(b.id, 5), Math.ceil(b.fine), b.fine.toFixed(18), 'x' + b.fine]":
      '[9007199254740993,2,"1.000000000000000001","x1.000000000000000001"]',
    "JSON.parse('[9007199254740993]')": "[9007199254740993]",
    'r.filter((x) => x.total > "300").length': "2",
    "r.reduce((sum, x) => sum + x.id * 1, 0)": "2000000000000000045",
    "r.map((x) => x.id).sort()": '["45","999999999999999999","1000000000000000001"]',
    "r.toSorted((x, y) => y.id - x.id)[0].total": '"333.00"',
    "r[0].fine < r[1].fine": "true",
    "r.reduce((sum, x) => sum + x.total, 0)": expect.stringContaining("Write x * 1"),
    "{ const sums = { a: 0 }; sums.a += r[0].total; }": expect.stringContaining("Write x * 1"),
    "r[0].cash > r[1].cash": expect.stringContaining("formatted number"),
    "parseFloat(r[1].cash)": expect.stringContaining("formatted number"),
    "[0.1 + 0.2, 0.3 / 0.1, 1.1 * 3, (1.005).toFixed(2), r[0].total * 1 + r[2].total * 1]":
      '[0.3,3,3.3,"1.01",1300.17]',
    "[Number(r[0].fine) < parseFloat(r[1].fine), Number.isFinite(b.id), isNaN(b.fine), typeof b.fine]":
      '[true,true,false,"number"]',
    "[Math.min(...r.map((x) => x.n)), r.filter((x) => x.n > 5).length, r.map((x) => x.n).sort()]": "[5,1,[5,7,null]]",
    "[[45].includes(r[2].id), new Map(r.map((x) => [x.id, x.n])).get(45), new Set([45, r[2].id]).size]": "[true,7,1]",
    '[r[0].day === "2024-01-02", r[0].day <= "2024-01-02", r[0].day > "2024-01-02 01:00"]': "[true,true,false]",
    "r.filter((x) => x.n < 6)": expect.stringContaining("null would count as 0"),
    "r.filter((x) => x.odd > 6)": expect.stringContaining("no finite number"),
    'r[1].total === "333"': expect.stringContaining("one number but two texts"),
    "r.sort((x, y) => x.totl - y.totl)": expect.stringContaining("gave NaN"),
    "+r[0].cash": expect.stringContaining("formatted number"),
    "r[0] > 5": expect.stringContaining("Use a field"),
    "b.id | 0": expect.stringMatching(/bigint/i),
  };
  expect(await outcomes(Object.keys(expected))).toEqual(expected);
});

test("all other JavaScript means what it always does", async () => {
  const expressions = [
    "['0' + 7, '10' < '9', 1 + 2 * 3 ** 2, 7 / 2, -(-1), 1 - -1, null == undefined, NaN === NaN, 5 >>> 1, 7n / 2n]",
    "[typeof undeclared, typeof (undeclared), typeof 1n, typeof null, 1 / 3 + 1 / 7, 1e300 * 0.5, 5 % 0, 0.5 / 0]",
    "{ let i = 0; const a = [1, 2]; a[i++] += 5; a[i] **= 3; i -= 4; return [a, i]; }",
    "{ const a = 1, { b = a + 1 } = {}; return { a, b, [a + b]: -a, 12345678901234567890: typeof-a }; }",
    "{ class A { #n = 1; up() { return (this.#n += 2) + (#n in this); } } return new A().up(); }",
    "[(1, 2) + 3, String.raw`a${1 + 1}\\n`, ['b', 'a'].sort(), Number('0x1f'), parseInt('11', 2), Number.isInteger(1), Math.max()]",
    "JSON.stringify({ a: 1, b: [2] }, ['b'], 1) + JSON.parse('[1]', (k, v) => (k === '0' ? v + 1 : v))",
  ];
  const native = (expression) =>
    JSON.stringify(Function(`return (() => ${expression})()`)(), (_, v) => (typeof v === "bigint" ? Number(v) : v));
  expect(Object.values(await outcomes(expressions))).toEqual(expressions.map(native));
});

test("long numbers keep their digits in arguments, logs and the returned value, and errors keep their line", async () => {
  const { host } = await withMock();
  const run = async (code) => textOf(await host.call("facade__run", { code: DATA + code }));
  expect(await run("console.log(b.id); return b")).toBe(`${BARE}\nLog:\n9007199254740993`);
  expect(await run("return [b.id / b.next, typeof b.id, 0 / 0]")).toBe('[0.99999999999999988898,"number","NaN"]');
  expect(await run('await call("mock__echo", { n: 0 / 0 })')).toContain("an argument is NaN");
  const failed = await run('await call("mock__echo", b); 1 +\n2 // +\n+ 3;\nnull.x');
  expect(failed).toContain("line 4");
  expect(failed).toContain(`mock__echo ${BARE}`);
});
