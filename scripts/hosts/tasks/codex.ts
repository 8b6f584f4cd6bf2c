import { stringify } from "smol-toml";
import * as z from "zod";
import { codex, codexAnswer, codexProgram } from "../codex.ts";
import type { Driver, ServerCall, Step } from "./driver.ts";

// Codex's default model has no tool for each server. It writes JavaScript, and finds tools by filtering `ALL_TOOLS`.

const Text = z.union([z.string(), z.array(z.object({ text: z.string().default("") }))]);
const Tool = z.object({ name: z.string(), description: z.string().optional(), parameters: z.unknown().optional() });
const Item = z.object({
  tools: z.array(Tool.extend({ tools: z.array(Tool).default([]) })).default([]),
  content: Text.optional(),
  input: Text.optional(),
  output: Text.optional(),
});
const Request = z.object({ input: z.array(Item) });

export const codexDriver: Driver = {
  id: "codex",
  host: codex,

  files(servers, { allow, ask } = { allow: [], ask: [] }) {
    const modes = (server: string, rules: string[], approval_mode: string): [string, unknown][] =>
      rules.flatMap((rule) =>
        rule.startsWith(`${server}/`) ? [[rule.slice(server.length + 1), { approval_mode }]] : [],
      );
    const entries = Object.entries(servers).map(([name, entry]) => {
      const tools = [...modes(name, allow, "approve"), ...modes(name, ask, "prompt")];
      return [name, tools.length > 0 ? { ...entry, tools: Object.fromEntries(tools) } : entry];
    });
    return { ".codex/config.toml": stringify({ mcp_servers: Object.fromEntries(entries) }) };
  },

  program(modules, modelOrigin, servers, approvesAll) {
    const keys = ["required=true", "startup_timeout_sec=100"];
    if (approvesAll) keys.push('default_tools_approval_mode="approve"');
    const settings = servers.flatMap((name) => keys.map((key) => `mcp_servers.${name}.${key}`));
    return codexProgram(modules, modelOrigin, settings);
  },

  textOf: (body) =>
    Request.parse(body)
      .input.flatMap(({ tools, content, input, output }) => [
        ...tools
          .flatMap((namespace) => [namespace, ...namespace.tools])
          .map(({ name, description, parameters }) => [name, description, JSON.stringify(parameters)].join("\n")),
        textIn(content ?? input ?? output),
      ])
      .join("\n"),

  defines: (request, { server, tool }) => request.includes(`${identifier(`mcp__${server}__${tool}`)}(`),

  lastResults: (body) => textIn(Request.parse(body).input.findLast(({ output }) => output)?.output),

  answer(id, step) {
    const call = Array.isArray(step) ? exec(step.map(callCode).join("\n")) : step;
    return codexAnswer(id, call && { type: "custom_tool_call", ...call });
  },

  // It shows only the servers' names. The model prints those of a server's tools that have one of its words in their name.
  *search(needs, under) {
    const prefix = (server: string): string => identifier(under ? `mcp__${under}__${server}__` : `mcp__${server}__`);
    const print = (patterns: string[], part: string): Step =>
      exec(`for (const t of ALL_TOOLS) if (/${patterns.join("|")}/i.test(t.name)) text(t.${part});`);
    const patterns = needs.map(({ server, query }) => `${prefix(server)}.*(${query.replaceAll(" ", "|")})`);
    const found = yield print(patterns, "description");
    const names = needs.flatMap(({ server, tools }) =>
      tools.map((tool) => prefix(server) + identifier(under ? tool.toLowerCase() : tool)),
    );
    const missing = names.filter((name) => !found.includes(`${name}(`));
    if (missing.length === 0) return;
    yield print(
      needs.map(({ server }) => prefix(server)),
      "name",
    );
    yield print(missing, "description");
  },
};

function exec(input: string): { name: string; input: string } {
  return { name: "exec", input };
}

/** It prints a result once, although many servers give it both as text and as data. */
function callCode({ server, tool, args }: ServerCall): string {
  const call = `await tools.${identifier(`mcp__${server}__${tool}`)}(${JSON.stringify(args)})`;
  return `{ const r = ${call}; text(r.structuredContent ?? r.content.map((c) => c.text).join("\\n")); }`;
}

function identifier(name: string): string {
  return name.replace(/\W/g, "_");
}

function textIn(text: z.infer<typeof Text> = ""): string {
  return typeof text === "string" ? text : text.map((part) => part.text).join("\n");
}
