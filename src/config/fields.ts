import type * as z from "zod/mini";
import { nearest } from "../text/nearest.ts";
import { type JsonNode, LocatedError, plainValue } from "./jsonc.ts";
import { type Fields, scalar, settingFields, upstreamFields, type Values } from "./schema.ts";

/** Validates members against a table of schema.ts. `otherKeys` are the ones that the caller reads itself. */
export function readFields<F extends Fields>(members: JsonNode[], fields: F, otherKeys: string[] = []): Values<F> {
  const values: Record<string, unknown> = {};
  for (const node of members) {
    const schema = Object.hasOwn(fields, node.key) ? fields[node.key] : undefined;
    if (schema) values[node.key] = readValue(node, schema);
    else if (!otherKeys.includes(node.key)) throw unknownKey(node, [...otherKeys, ...Object.keys(fields)]);
  }
  return values as Values<F>;
}

export function readValue<Schema extends z.ZodMiniType>(node: JsonNode, schema: Schema): z.infer<Schema> {
  const isMap = node.key === "env" || node.key === "headers";
  const value = plainValue(
    node,
    isMap || ["args", "params"].includes(node.key) || (schema as z.ZodMiniType) === scalar,
  );
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) {
    const child = node.children.find(({ key }) => key === `${issue.path[0]?.toString()}`);
    const inner = issue.path.length > 0 ? child : undefined;
    const what = !inner ? "" : node.type === "array" ? "each item of " : `${JSON.stringify(inner.key)} in `;
    throw new LocatedError(inner ?? node, `${what}${JSON.stringify(node.key)} ${issue.message}`);
  }
  if (isMap) checkNames(node);
  // Not zod's copy of the value, which leaves out a key named __proto__.
  return value as z.infer<Schema>;
}

/** An object's members. A key that comes twice is refused, since either choice would drop the other unseen. */
export function membersOf(node: JsonNode, fold: (key: string) => string = String): JsonNode[] {
  if (node.type !== "object") throw new LocatedError(node, `${JSON.stringify(node.key)} must be an object`);
  const seen = new Map<string, JsonNode>();
  for (const child of node.children) {
    const first = seen.get(fold(child.key));
    if (first) throw duplicateKey(child, first);
    seen.set(fold(child.key), child);
  }
  return node.children;
}

export function duplicateKey(node: JsonNode, other: JsonNode): LocatedError {
  return new LocatedError(node, `${JSON.stringify(node.key)} is also set on line ${other.line}; merge the two`);
}

export function unknownKey(node: JsonNode, known: string[]): LocatedError {
  return new LocatedError(node, `unknown key ${JSON.stringify(node.key)}; ${adviceFor(node.key, known)}`);
}

function adviceFor(key: string, known: string[]): string {
  if (known.includes("upstream") && Object.values(upstreamFields).some((fields) => Object.hasOwn(fields, key))) {
    return 'it belongs inside "upstream"';
  }
  if (Object.hasOwn(settingFields, key)) return 'it belongs beside "upstream"';
  const [meant] = nearest(key, known, 1);
  return meant ? `did you mean "${meant}"?` : `the keys here are ${known.join(", ")}`;
}

function checkNames(map: JsonNode): void {
  const isHeaders = map.key === "headers";
  const validName = isHeaders ? /^[\w!#$%&'*+.^`|~-]+$/ : /^[^=\0]+$/;
  for (const child of membersOf(map, isHeaders ? (key) => key.toLowerCase() : String)) {
    // The name is not quoted: a whole "NAME=value" may have been pasted there.
    if (!validName.test(child.key)) throw new LocatedError(child, `not a valid name in "${map.key}"`);
    // zod passes over this key.
    if (child.key === "__proto__") readValue(child, scalar);
  }
}
