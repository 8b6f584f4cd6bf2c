import * as z from "zod";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { pageOfText } from "../answer.ts";
import { jsonValue } from "../omc/arguments.ts";
import { defineProjectTool, OVERWRITES, offset, READS } from "../omc/declare.ts";
import { gated } from "./setting.ts";
import { deleteEntry, listKeys, listNamespaces, readEntry, removeExpired, writeEntry } from "./store.ts";

const name = z
  .string()
  .max(128)
  .regex(/^[A-Za-z0-9][\w.-]*$/, "Use letters, digits, '.', '_' and '-', starting with a letter or digit")
  .refine((text) => !text.includes(".."), "Must not hold '..'");
const address = { key: name, namespace: name };

export const sharedMemoryTools: readonly ToolDeclaration[] = [
  defineProjectTool({
    name: "shared_memory_write",
    description: "Store a value under a namespace and key, for other agents in this project to read.",
    annotations: OVERWRITES,
    schema: {
      ...address,
      value: jsonValue({ mebibytes: 8, depth: 64 }).describe("Any JSON, at most 8 MiB"),
      ttl: z.int().min(1).max(604_800).optional().describe("Seconds until it expires (default: never)"),
    },
    handler: writeEntry,
  }),
  defineProjectTool({
    name: "shared_memory_read",
    description: "Read a value from the memory that agents share.",
    annotations: READS,
    schema: address,
    handler: readEntry,
  }),
  defineProjectTool({
    name: "shared_memory_list",
    description: "List a shared memory namespace's keys, or without one, the namespaces.",
    annotations: READS,
    schema: { namespace: name.optional(), offset },
    handler: (project, args) =>
      pageOfText(args.namespace ? listKeys(project, args.namespace) : listNamespaces(project), args.offset),
  }),
  defineProjectTool({
    name: "shared_memory_delete",
    description: "Delete a key from shared memory.",
    annotations: OVERWRITES,
    schema: address,
    handler: deleteEntry,
  }),
  defineProjectTool({
    name: "shared_memory_cleanup",
    description: "Remove expired shared memory entries, in one namespace or all.",
    annotations: OVERWRITES,
    schema: { namespace: name.optional() },
    handler: (project, { namespace }) => removeExpired(project, namespace),
  }),
].map(gated);
