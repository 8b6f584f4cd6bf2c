import fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf } from "../../src/meta/results/contents.ts";
import { select } from "../../src/meta/results/select.ts";
import { written } from "../../src/meta/results/values.ts";
import { Json } from "../../src/wire/json.ts";
import { POSTGRES_ROWS } from "../support/postgres-rows.ts";

function picked(text, expression) {
  const selection = select(contentsOf(Json.of({ content: [{ type: "text", text }] })), expression);
  return selection.missed ?? [...written(selection.picked)].join("");
}

test.each([
  [
    "[sum([].id), sum([].total), avg([].total), sum([].fine), avg([].n)]",
    "[2000000000000000045,1633.17,544.39,2.000000000000000003,6]",
  ],
  ["[?total > `300`].total", '["333.00","1200.50"]'],
  ["[?total > '300'].total", '["333.00","1200.50"]'],
  ["[?total == `333`].id", '["1000000000000000001"]'],
  ["length([?id == `1000000000000000000`])", "0"],
  ["sort_by(@, &id)[].id", '["45","999999999999999999","1000000000000000001"]'],
  ["[max_by(@, &fine).total, min([].total), contains([].id, `45`)]", '["333.00","99.67",true]'],
  [
    "[1].[to_number(id), id - `2`, -id, id % `7`, ceil(fine), floor(-fine), abs(-fine)]",
    "[1000000000000000001,999999999999999999,-1000000000000000001,2,2,-2,1.000000000000000002]",
  ],
  ["[?day > '2024'].total", '["99.67"]'],
  ["max([].to_number(join('', split(trim(cash, '$%'), ','))))", "1200.50"],
  ["length([?day == '2024-01-02'])", "1"],
  ["length([?day <= '2024-01-02'])", "2"],
  ["length([?day > '2024-01-02 01:00'])", "0"],
  ["length([?day > '2024-01-02T01:00:00+02:00'])", "1"],
  ["length([?n != null])", "2"],
  ["[0].[n, true]", "[5,null]"],
  ["length([?(n > `6`) == true])", "1"],
  ["max([?to_number(odd) != null].odd)", '"20"'],
])("on rows from Postgres, %s is %s", (expression, answer) => {
  expect(picked(POSTGRES_ROWS, expression)).toBe(answer);
});

test.each([
  ["max([].cash)", "formatted number"],
  ["sum([].to_number(cash))", "formatted number"],
  ["[?cash > `100`]", "formatted number"],
  ["max([].odd)", "to_number(x) != null"],
  ["max([].to_number(odd))", "to_number(x) != null"],
  ["sum([].totl)", 'no field "totl"'],
  ["length([?totl > `1`])", 'no field "totl"'],
  ["length([?@ > `1`])", "Use a field of it"],
  ["[?odd > '4']", "to_number(x) != null"],
  ["[?total == '333']", "in backticks"],
  ["sort_by(@, &n)", "x != null"],
  ["[0].total / `0`", "divides by zero"],
  ["[0].total + `1e999999999`", "digits"],
])("on rows from Postgres, %s says what to write", (expression, advice) => {
  expect(picked(POSTGRES_ROWS, expression)).toContain(advice);
});

test.each(["-$1,200.50", "-1.200,50 €", "R$ -1.200,50", "CHF -1'200.50", "-1 200,50 kr", "-1,200.50"])(
  "%s is refused, and the advice gives its value",
  (money) => {
    const text = JSON.stringify([{ x: money }, { x: money }]);
    const [, advised] = /as in (.*)/.exec(picked(text, "sort_by(@, &x)"));
    expect(picked(text, `sum([].${advised})`)).toBe("-2401");
  },
);

test("times are sorted by the moment that they name", () => {
  const times = ["2024-01-01T03:00:00+05:30", "2023-12-31 23:00:00+00", "2023-12-31T23:00:00.5Z", "2024-01-01"];
  expect(JSON.parse(picked(JSON.stringify(times.toReversed()), "sort(@)"))).toEqual(times);
});

test("long lists and strings, which are kept packed, give what JavaScript gives", () => {
  const long = "é\n".repeat(9000);
  const rows = Array.from({ length: 3000 }, (_, n) => ({ n, 'k"é': `${(n * 37) % 1009}`, tags: [n % 3, null, {}] }));
  const keyOf = (row) => row['k"é'];
  const text = JSON.stringify({ rows, long, exact: "EXACT" }, null, 1).replace('"EXACT"', "1.50");
  const answers = {
    "rows[?n > `5`]": rows.slice(6),
    "rows[*] | [[-1], [7], [3000], length(@)]": [rows[2999], rows[7], null, 3000],
    "rows[::-2].n | [10:]": rows
      .map(({ n }) => 2999 - n)
      .filter((_, at) => at % 2 === 0)
      .slice(10),
    'reverse(sort_by(rows, &"k\\"é"))': rows.toSorted((a, b) => keyOf(a) - keyOf(b)).reverse(),
    "rows[].tags[]": rows.flatMap(({ tags }) => tags).filter((tag) => tag !== null),
    "map(&{n: n, none: none}, rows)": rows.map(({ n }) => ({ n, none: null })),
    "group_by(rows, &to_string(n < `2000`)).true[].n": rows.slice(0, 2000).map(({ n }) => n),
    "[rows[*] == rows, rows[*] && 'full', rows[*] | [5:5]]": [true, "full", []],
    "[length(long), long[:2], contains(long, 'é'), long == join('', [long]), max([long, 'a'])]": [
      18_000,
      "é\n",
      true,
      true,
      long,
    ],
  };
  for (const [expression, answer] of Object.entries(answers)) {
    expect(JSON.parse(picked(text, expression)), expression).toEqual(answer);
  }
  expect(picked(text, "rows[].[$]")).toContain("far more than the result holds");
});

test("a number that passes through keeps its digits, and is a number", () => {
  const text = '{"a":[1.000000000000000001,9007199254740993,1.50,1e400,-0]}';
  for (const expression of ["@", "{a: a[*]}", "merge(@)", "from_items(items(@))", "{a: map(&not_null(@), a)}"]) {
    expect(picked(text, expression)).toBe(text);
  }
  expect(picked(text, "[type(a[1]), to_string(a[0]), `[9007199254740993]`]")).toBe(
    '["number","1.000000000000000001",[9007199254740993]]',
  );
});

test.each(["1.50", "2.0", "1e3", "1E-7", "-0", "0.0000001", "9007199254740993", "0.1"])(
  "%s alone keeps its digits",
  (n) => {
    expect([picked(`[${n}]`, "[0]"), picked(n, "@")]).toEqual([n, n]);
  },
);

test("integers of any size, in quotes or not, are ordered and added as BigInt does it", () => {
  const near = fc.bigInt({ min: -3n, max: 3n }).map((n) => n + 10n ** 18n);
  const numbers = fc.array(
    fc.tuple(fc.oneof(near, fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n }), fc.nat().map(BigInt)), fc.boolean()),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(numbers, near, (items, bound) => {
      const text = `[${items.map(([n, inQuotes]) => (inQuotes ? `"${n}"` : n))}]`;
      const all = items.map(([n]) => n).sort((a, b) => Number(a - b));
      const answer = picked(
        text,
        `[sort(@), max(@), sum(@), length([?@ >= \`${bound}\`]), length([?@ == \`${bound}\`])]`,
      );
      const counts = [all.filter((n) => n >= bound).length, all.filter((n) => n === bound).length];
      expect(answer.replaceAll('"', "")).toBe(`[[${all}],${all.at(-1)},${all.reduce((a, b) => a + b)},${counts}]`);
    }),
    { seed: 64 },
  );
});

test.each([
  ["a[::-1]", [4, [], [2, [3]], 1]],
  ["a[1:3]", [[2, [3]], []]],
  ["[a[-1], a[9], a[-9]]", [4, null, null]],
  ["a[]", [1, 2, [3], 4]],
  ["a[][]", [1, 2, 3, 4]],
  ["a[?@]", [1, [2, [3]], 4]],
  ["o.*.n", [1, 2]],
  ["[keys(o), o.constructor, e || 'empty', o.x == `{\"n\": 1.0}`]", [["x", "y"], null, "empty", true]],
  ["let $n = o.y.n in values(o)[?n == $n]", [{ n: 2 }]],
  ["group_by(values(o), &to_string(n))", { 1: [{ n: 1 }], 2: [{ n: 2 }] }],
  ["[sort(s), s[0][1:], zip(s, a)[0], length(s[0])]", [["2048", "alpha", "beta"], "eta", ["beta", 1], 4]],
])("%s reads the result as JMESPath says", (expression, answer) => {
  const text =
    '{ "a": [1, [2, [3]], [ ], 4], "o": {"x": {"n": 1}, "y": {"n": 2}}, "e": { }, "s": ["beta", "2048", "alpha"] }';
  // With such a number in it, the result is read in place, and not parsed whole.
  for (const each of [text, text.replace("{", '{"z": 1.50,')])
    expect(JSON.parse(picked(each, expression))).toEqual(answer);
});
