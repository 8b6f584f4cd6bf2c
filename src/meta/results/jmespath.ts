import {
  type JSONValue,
  registerFunction,
  search,
  TYPE_ARRAY,
  TYPE_ARRAY_NUMBER,
  TYPE_ARRAY_STRING,
  TYPE_EXPREF,
} from "@jmespath-community/jmespath";

export { compile, type JSONValue, search } from "@jmespath-community/jmespath";

// The library sorts numbers as text, and its max_by and min_by cannot compare strings, such as dates.
// Its sort_by is right, so these three are put in terms of that.

const OVERRIDE = { override: true };

registerFunction(
  "sort",
  ([items]) => search(items as JSONValue, "sort_by(@, &@)"),
  [{ types: [TYPE_ARRAY_STRING, TYPE_ARRAY_NUMBER] }],
  OVERRIDE,
);

for (const [name, end] of [
  ["min_by", 0],
  ["max_by", -1],
] as const) {
  registerFunction(
    name,
    function (this: { callFunction(name: string, args: unknown[]): JSONValue[] }, args) {
      return this.callFunction("sort_by", args).at(end) ?? null;
    },
    [{ types: [TYPE_ARRAY] }, { types: [TYPE_EXPREF] }],
    OVERRIDE,
  );
}
