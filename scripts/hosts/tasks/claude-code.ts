import * as z from "zod";
import { claudeAnswer, claudeCode, claudeProgram } from "../claude-code.ts";
import type { Driver } from "./driver.ts";

const Part = z.object({ text: z.string().optional(), tool_name: z.string().optional() });
const Content = z.union([z.string(), z.array(Part)]);
const Block = Part.extend({ name: z.string().optional(), input: z.unknown().optional(), content: Content.optional() });
const Request = z.object({
  system: z.array(Block),
  tools: z.array(z.looseObject({ name: z.string(), defer_loading: z.boolean().optional() })),
  messages: z.array(z.object({ content: z.union([z.string(), z.array(Block)]) })),
});

const WAIT_MS = "100000";

export const claudeCodeDriver: Driver = {
  id: "claude-code",
  host: claudeCode,

  files(mcpServers, { allow, ask } = { allow: [], ask: [] }) {
    const named = (rule: string): string => `mcp__${rule.replace("/", "__")}`;
    return {
      ".claude.json": JSON.stringify({ mcpServers }),
      ".claude/settings.json": JSON.stringify({ permissions: { allow: allow.map(named), ask: ask.map(named) } }),
    };
  },

  program(modules, modelOrigin, servers, approvesAll) {
    const allowed =
      approvesAll && servers.length > 0 ? ["--allowedTools", ...servers.map((name) => `mcp__${name}`)] : [];
    const program = claudeProgram(modules, modelOrigin, allowed);
    const waits = { MCP_TIMEOUT: WAIT_MS, MCP_CONNECT_TIMEOUT_MS: WAIT_MS, MCP_CONNECTION_NONBLOCKING: "false" };
    return { ...program, env: { ...program.env, ...waits } };
  },

  textOf(body) {
    const { system, tools, messages } = Request.parse(body);
    // The API shows a deferred definition to the model only once a search has referred to it.
    const referred = JSON.stringify(messages);
    const definitions = tools
      .filter(({ name, defer_loading }) => !defer_loading || referred.includes(`"tool_name":"${name}"`))
      .map(({ name, description, input_schema }) => JSON.stringify({ name, description, parameters: input_schema }));
    return [...definitions, textIn(system), ...messages.map(({ content }) => textIn(content))].join("\n");
  },

  defines: (request, { server, tool }) => request.includes(`{"name":"mcp__${server}__${tool}"`),

  lastResults(body) {
    const results = Request.parse(body).messages.map(({ content }) =>
      typeof content === "string" ? [] : content.filter((block) => block.content !== undefined),
    );
    return textIn(results.findLast(({ length }) => length > 0) ?? []);
  },

  answer: (id, step = []) =>
    claudeAnswer(
      id,
      Array.isArray(step)
        ? step.map(({ server, tool, args }) => ({ name: `mcp__${server}__${tool}`, input: args }))
        : [step],
    ),

  // It shows every name, so the model loads just the tools that it will use, all in one step.
  *search(needs, under) {
    const prefix = under ? `mcp__${under}__` : "mcp__";
    const names = needs.flatMap(({ server, tools }) =>
      tools.map((tool) => `${prefix}${server}__${under ? tool.toLowerCase() : tool}`),
    );
    const found = yield { name: "ToolSearch", input: { query: `select:${names}` } };
    if (!names.every((name) => found.includes(name))) throw new Error(`${names} were not all found: ${found}`);
  },
};

function textIn(content: string | z.infer<typeof Block>[]): string {
  if (typeof content === "string") return content;
  return content
    .map(
      (block) =>
        block.text ?? block.tool_name ?? textIn(block.content ?? `${block.name} ${JSON.stringify(block.input)}`),
    )
    .join("\n");
}
