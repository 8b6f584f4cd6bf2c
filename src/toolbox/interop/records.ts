import { join } from "node:path";
import type * as z from "zod";
import { clipped } from "../../text/line.ts";
import { messageOf } from "../../text/message.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { dataOutput } from "../omc/data.ts";
import { DamagedFile, namesIn } from "../omc/files.ts";
import { type JsonObject, readJson } from "../omc/json.ts";

export interface Stored<Value> {
  records: { file: string; value: Value }[];
  /** The files that hold no such record, with why. */
  skipped: string[];
}

/** A file's record just as it is stored, or nothing if there is no file. Throws `DamagedFile` if it has another form. */
export function readRecord<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  const value = readJson(file);
  const issue = value && schema.safeParse(value).error?.issues[0];
  if (issue) throw new DamagedFile(file, `${issue.path.join(".")}: ${issue.message}`);
  return value as Value | undefined;
}

export function readRecords<Value>(folder: string, wanted: RegExp, schema: z.ZodType<Value>): Stored<Value> {
  const stored: Stored<Value> = { records: [], skipped: [] };
  for (const name of namesIn(folder, "files").filter((each) => wanted.test(each))) {
    const file = join(folder, name);
    try {
      const value = readRecord(file, schema);
      if (value) stored.records.push({ file, value });
      else stored.skipped.push(`${file} is empty.`);
    } catch (error) {
      stored.skipped.push(messageOf(error));
    }
  }
  return stored;
}

/** The records shown, how many there are, and the file or folder that they come from. */
export function listing(
  from: string,
  records: JsonObject[],
  total: number,
  skipped: string[] = [],
  marked = 0,
): ToolOutput {
  return dataOutput({
    records,
    total,
    from,
    skipped: skipped.length > 0 ? skipped : undefined,
    markedAsRead: marked || undefined,
  });
}

/** The record with those fields cut to `length`. If any was, it names the file with the full text. */
export function shortened(record: JsonObject, fields: readonly string[], length: number, file: string): JsonObject {
  const long = fields.filter((field) => typeof record[field] === "string" && record[field].length > length);
  const cut = long.map((field) => [field, clipped(record[field] as string, length)]);
  return long.length > 0 ? { ...record, ...Object.fromEntries(cut), wholeIn: file } : record;
}
