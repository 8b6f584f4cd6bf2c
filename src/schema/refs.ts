import { isRecord } from "../text/record.ts";
import { eachSchema, holding, type Schema } from "./walk.ts";

/** A named schema's pointer is written out for each reference to it, so a longer one counts as not found. */
const MAX_NAMED_PATH_LENGTH = 1000;

export interface Target {
  schema: Schema | boolean;
  /** The plain `#/…` pointer to it, however the reference was spelt. */
  pointer: string;
}

/** Finds what a `$ref` means, or undefined where it dangles or leaves the document. */
export type Resolver = (ref: unknown) => Target | undefined;

/** A resolver for the references in `root`: JSON pointers, anchors, and `$id`s as they are written. */
export function resolverFor(root: Schema): Resolver {
  let names: Map<string, string[]> | undefined;
  const named = (name: string): string[] | undefined => {
    names ??= namedPaths(root);
    return names.get(name);
  };
  return (ref) => {
    if (typeof ref !== "string") return undefined;
    const hash = ref.includes("#") ? ref.indexOf("#") : ref.length;
    const [document, fragment] = [ref.slice(0, hash), `#${ref.slice(hash + 1)}`];
    const steps = pointerSteps(fragment);
    const base = steps ? (document ? named(document) : []) : named(fragment);
    if (!base) return undefined;
    const path = [...base, ...(steps ?? [])];
    const schema = schemaAt(root, path);
    if (schema === undefined) return undefined;
    return { schema, pointer: steps && !document ? fragment : pointerTo(path) };
  };
}

/** The keys that `#/a/b` goes through, or undefined for a reference of another kind. */
export function pointerSteps(ref: string): string[] | undefined {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  const steps = ref.split("/").slice(1);
  return steps.map((step) => percentDecoded(step).replaceAll("~1", "/").replaceAll("~0", "~"));
}

function pointerTo(path: string[]): string {
  const escaped = (step: string): string => step.replaceAll("~", "~0").replaceAll("/", "~1").replaceAll("%", "%25");
  return ["#", ...path.map(escaped)].join("/");
}

function percentDecoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    // A bare "%" from a generator that doesn't escape names: the step is the name itself.
    return step;
  }
}

/** Only subschemas count as targets: a pointer into `default` or `examples` would dangle once those are cut. */
function schemaAt(root: Schema, path: string[]): Schema | boolean | undefined {
  let value: unknown = root;
  let atSchema = true;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    if (atSchema && !isRecord(value)) return undefined;
    value = (value as Schema)[step];
    if (!atSchema) {
      atSchema = true;
      continue;
    }
    const holds = holding(step, value);
    if (!holds || Array.isArray(value) !== (holds === "list")) return undefined;
    atSchema = holds === "one";
  }
  return atSchema && (isRecord(value) || typeof value === "boolean") ? value : undefined;
}

function namedPaths(root: Schema): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  eachSchema(root, ({ $id, $anchor }, path) => {
    if (path.reduce((length, step) => length + step.length, 0) > MAX_NAMED_PATH_LENGTH) return;
    if (typeof $id === "string") paths.set($id, path);
    if (typeof $anchor === "string") paths.set(`#${$anchor}`, path);
  });
  return paths;
}
