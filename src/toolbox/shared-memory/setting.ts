import { join } from "node:path";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { isRecord } from "../../text/record.ts";
import type { ToolDeclaration } from "../../tools/tool.ts";
import { dataOutput } from "../omc/data.ts";
import { inspectJson } from "../omc/json.ts";
import { claudeConfigFolder } from "../omc/project.ts";

const SETTING = ["agents", "sharedMemory", "enabled"];

/** The tool, refusing while the user's settings switch shared memory off. They are read on every call. */
export function gated(tool: ToolDeclaration): ToolDeclaration {
  return {
    ...tool,
    async handler(args, context) {
      const file = join(claudeConfigFolder(context.origin), ".omc-config.json");
      const { value, damage } = inspectJson(file);
      const enabled = SETTING.reduce<unknown>((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
      if (enabled === false) throw new Error(`Shared memory is switched off by ${SETTING.join(".")} in ${file}.`);
      const output = await tool.handler(args, context);
      if (!damage) return output;
      const warning = `Settings were ignored: ${damage.message}`;
      return typeof output === "string"
        ? `${output}\n\n${warning}`
        : dataOutput({ ...(output as CallToolResult).structuredContent, warning });
    },
  };
}
