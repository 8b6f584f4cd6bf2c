import { Validator } from "@cfworker/json-schema";
import { isRecord } from "../../text/record.ts";

/** One question of a form. */
export interface Field {
  name: string;
  label: string;
  description: string | undefined;
  /** What may be typed. */
  hint: string;
  required: boolean;
  schema: Record<string, unknown>;
}

export function fieldsOf(form: unknown): Field[] {
  const { properties, required } = isRecord(form) ? form : {};
  return Object.entries(isRecord(properties) ? properties : {}).map(([name, property]) => {
    const schema = isRecord(property) ? property : {};
    const isRequired = Array.isArray(required) && required.includes(name);
    return {
      name,
      label: typeof schema.title === "string" ? schema.title : name,
      description: typeof schema.description === "string" ? schema.description : undefined,
      hint: hintOf(schema, isRequired),
      required: isRequired,
      schema,
    };
  });
}

/** The value that a typed line stands for, or why it won't do. An empty line is the default, or nothing. */
export function readAnswer({ required, schema }: Field, line: string): { value: unknown } | { problem: string } {
  const text = line.trim();
  if (!text)
    return required && schema.default === undefined ? { problem: "This is required." } : { value: schema.default };
  const value = typed(schema.type, text);
  const { errors } = new Validator(schema).validate(value);
  if (errors.length === 0) return { value };
  const expected = expectation(schema);
  const isWrongKind = errors.some(({ keyword }) => ["type", "enum", "const"].includes(keyword));
  return { problem: isWrongKind && expected ? `Expected ${expected}.` : `${errors.at(-1)?.error}` };
}

/** Text that is not of the type stays text, for the schema to refuse. */
function typed(type: unknown, text: string): unknown {
  if (type === "array") return text.split(",").map((item) => item.trim());
  if (type === "boolean" && /^(y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  return (type === "number" || type === "integer") && Number.isFinite(Number(text)) ? Number(text) : text;
}

function hintOf(schema: Record<string, unknown>, required: boolean): string {
  const fallback = schema.default === undefined ? !required && "optional" : `default ${JSON.stringify(schema.default)}`;
  return [expectation(schema), fallback].filter(Boolean).join("; ");
}

function expectation(schema: Record<string, unknown>): string {
  if (schema.type === "boolean") return "y or n";
  if (schema.type === "array") return `any of ${choicesOf(schema.items).join(", ")}, with commas between`;
  const choices = choicesOf(schema);
  if (choices.length > 0) return `one of ${choices.join(", ")}`;
  if (schema.type === "integer") return "a whole number";
  return schema.type === "number" ? "a number" : typeof schema.format === "string" ? schema.format : "";
}

function choicesOf(schema: unknown): string[] {
  if (!isRecord(schema)) return [];
  if (Array.isArray(schema.enum)) return schema.enum.map(String);
  const titled = schema.oneOf ?? schema.anyOf;
  return Array.isArray(titled)
    ? titled.filter(isRecord).map((choice) => `${choice.const}${choice.title ? ` [${choice.title}]` : ""}`)
    : [];
}
