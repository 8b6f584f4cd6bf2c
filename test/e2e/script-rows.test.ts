import { expect, test } from "vitest";
import { textOf, withMock } from "../support/host.ts";

/** Long enough for the sandbox to drop the rows that a script has passed. */
const rowsOf = () =>
  Array.from({ length: 1200 }, (_, id) => ({
    id,
    day: "2024-01-02T00:00:00.000Z",
    user: { tags: [id % 3, [{}]] },
    from: { x: 1 },
    to: { x: 1 },
    note: "é".repeat(1800),
  }));

const USES = [
  (rows) => [
    Array.isArray(rows),
    rows.length,
    rows.at(-1).id,
    rows[1200],
    rows[-1],
    rows["01"],
    5 in rows,
    1200 in rows,
  ],
  (rows) => {
    rows.forEach((row) => void (row.id % 2 && row.user.tags[1].push(row.id)));
    return rows.map((row) => row.user.tags[1][1]);
  },
  (rows) => {
    rows[0].day = new Date(rows[0].day);
    rows[1].extra = undefined;
    delete rows[2].id;
    rows[3].user.tags.length = 5;
    Object.freeze(rows[4].user);
    rows.findIndex(() => false);
    return [
      rows[0].day.getUTCFullYear(),
      "extra" in rows[1],
      "id" in rows[2],
      rows[3].user.tags.length,
      Object.isFrozen(rows[4].user),
    ];
  },
  (rows) => {
    const [row, inner] = [rows[7], rows[8].user.tags[1][0]];
    rows.findIndex(() => false);
    row.id = "late";
    inner.name = "later";
    return [rows.indexOf(row), rows[7].id, rows[8].user, rows[8].user.tags[1][0] === inner];
  },
  (rows) => {
    const seen = new Set([rows[9]]);
    rows[10].user.tags[1] = rows[11].user.tags[1];
    rows.findIndex(() => false);
    rows[11].user.tags[1].push("shared");
    return [seen.has(rows[9]), rows[10].user];
  },
  (rows) => {
    rows[0].id = 5000;
    rows.findIndex(() => false);
    rows.sort((a, b) => b.id - a.id).push({ id: -1 });
    return [rows.length, rows.shift().id, rows.slice(-2).map(({ id }) => id), Object.keys(rows).length];
  },
  (rows) => {
    let sum = 0;
    for (let n = 0; n < 5000; n++) sum += rows[(n * 487) % 1200].id++;
    return [sum, JSON.stringify(rows).length];
  },
  (rows) => {
    const mark = Symbol();
    rows[0][mark] = 1;
    rows[1].to = rows[1].from;
    rows.findIndex(() => false);
    rows[1].from.x++;
    return [rows[0][mark], rows[1].to.x];
  },
];

/** Each of these needs a script of its own, since its very words decide how the script's arrays are parsed. */
const HIDDEN_MARKS = {
  "a weak set": (rows) => {
    const seen = new WeakSet([rows[0]]);
    rows.findIndex(() => false);
    return [seen.has(rows[0]), seen instanceof Set];
  },
  "a property's attributes": (rows) => {
    Object.defineProperty(rows[0], "note", { enumerable: false });
    rows.findIndex(() => false);
    return Object.keys(rows[0]);
  },
};

async function run(json, code) {
  const { box, host } = await withMock();
  const file = box.write("result.json", `{"content":[],"structuredContent":${json}}`);
  const fetching = `const fetched = () => call("mock__raw", { file: ${JSON.stringify(file)} });`;
  return textOf(await host.call("facade__run", { code: fetching + code }));
}

test("a long array is read, changed and compared like any other", async () => {
  const code = `const answers = []; for (const use of [${USES}]) answers.push(use((await fetched()).rows)); return answers`;
  expect(await run(JSON.stringify({ rows: rowsOf() }), code)).toBe(JSON.stringify(USES.map((use) => use(rowsOf()))));
});

test.each(Object.keys(HIDDEN_MARKS))("a long array's row keeps its mark in %s", async (name) => {
  const use = HIDDEN_MARKS[name];
  expect(await run(JSON.stringify(rowsOf()), `return (${use})(await fetched())`)).toBe(JSON.stringify(use(rowsOf())));
});

test("rows that a script has passed take no memory, and long numbers in them stay exact", async () => {
  const json = JSON.stringify(rowsOf()).replaceAll('"id":', '"big":9007199254740993,"fine":1.000000000000000001,"id":');
  const code = `const rows = await fetched(), first = new WeakRef(rows[0].user);
    rows.findIndex(() => false);
    return [first.deref() === undefined, rows[0].big, rows[0].fine]`;
  expect(await run(json, code)).toBe("[true,9007199254740993,1.000000000000000001]");
});

test("a large result arrives whole, whatever its shape", async () => {
  const keys = Object.fromEntries(Array.from({ length: 9000 }, (_, n) => [`k${n}`, n]));
  const json = `{"__proto__":${JSON.stringify(keys)},"list":[1,${JSON.stringify(["🎉\n".repeat(30_000), keys])},2],"n":9007199254740993}`;
  expect(await run(json, `return JSON.stringify(await fetched()) === ${JSON.stringify(json)}`)).toBe("true");
});
