import { isRecord } from "../text/record.ts";
import { DEFINITION_KEYWORDS } from "./definitions.ts";
import { parametersOf } from "./parameters.ts";
import { pointerSteps, resolverFor } from "./refs.ts";
import { mapSubschemas, type Schema, without } from "./walk.ts";

const COMBINING_KEYWORDS = ["$ref", "allOf", "anyOf", "oneOf"];
const INHERITED_KEYWORDS = ["description", "additionalProperties", "patternProperties"];

/** A repaired schema with a plain object at its root: model APIs refuse anything else there. */
export function withObjectRoot(schema: Schema): Schema {
  const root = COMBINING_KEYWORDS.some((keyword) => keyword in schema) ? merged(withRootAsDefinition(schema)) : schema;
  return { ...root, type: "object", properties: root.properties ?? {} };
}

function merged(schema: Schema): Schema {
  const { properties, required, certain } = parametersOf(schema, resolverFor(schema));
  const root = without(schema, COMBINING_KEYWORDS);
  for (const keyword of INHERITED_KEYWORDS) {
    const source = certain.find((part) => keyword in part);
    if (source) root[keyword] = source[keyword];
  }
  root.properties = Object.fromEntries(properties);
  if (required.size > 0) root.required = [...required];
  return root;
}

/**
 * Merging moves what pointers such as `#/anyOf/0/properties/id` lead to, so they are turned to a copy of the old root
 * among the definitions. Where nothing points there, pruning removes the copy again.
 */
function withRootAsDefinition(schema: Schema): Schema {
  const taken = isRecord(schema.$defs) ? schema.$defs : {};
  let name = "root";
  for (let count = 2; name in taken; count++) name = `root${count}`;

  const redirected = (part: Schema): Schema => {
    const copy = mapSubschemas(part, redirected);
    if (typeof copy.$ref === "string" && !DEFINITION_KEYWORDS.includes(pointerSteps(copy.$ref)?.[0] ?? "")) {
      copy.$ref = `#/$defs/${name}${copy.$ref.slice(1)}`;
    }
    return copy;
  };
  const root = redirected(schema);
  return { ...root, $defs: { ...(root.$defs as Schema | undefined), [name]: without(root, DEFINITION_KEYWORDS) } };
}
