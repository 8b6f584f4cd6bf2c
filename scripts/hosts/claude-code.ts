import { join } from "node:path";
import * as z from "zod";
import type { Host, ModelEvent, Program, Turn } from "./host.ts";

const PREFIX = "mcp__facade__";
/** In the request's JSON, a line of text that starts with a tool's name. */
const DEFERRED = new RegExp(`(?<=\\\\n${PREFIX})[\\w-]+`, "g");
/** What the user types into any form. */
export const TYPED_NAME = "Name typed into the form";

const Block = z.object({ type: z.string(), content: z.unknown().optional() });
const Request = z.object({
  tools: z.array(z.object({ name: z.string() })).default([]),
  messages: z.array(z.object({ content: z.union([z.string(), z.array(Block)]) })),
});

export const claudeCode: Host = {
  package: "@anthropic-ai/claude-code",
  modelPath: "/v1/messages",

  prepare({ modules, modelOrigin, gateway }): Program {
    // With no terminal, a hook is what answers a form.
    const filled = { hookEventName: "Elicitation", action: "accept", content: { name: TYPED_NAME } };
    const command = `echo '${JSON.stringify({ hookSpecificOutput: filled })}'`;
    const settings = { hooks: { Elicitation: [{ hooks: [{ type: "command", command }] }] } };
    const facade =
      "url" in gateway
        ? { type: "http", url: gateway.url, headers: { Authorization: `Bearer ${gateway.token}` } }
        : gateway;
    const args = [
      ["--mcp-config", JSON.stringify({ mcpServers: { facade } }), "--strict-mcp-config"],
      ["--settings", JSON.stringify(settings)],
      ["--allowedTools", "mcp__facade"],
    ];
    return claudeProgram(modules, modelOrigin, args.flat());
  },

  readTurn(body): Turn {
    const { tools, messages } = Request.parse(body);
    return {
      tools: tools.flatMap(({ name }) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length) : [])),
      deferred: JSON.stringify(body).match(DEFERRED) ?? [],
      results: messages
        .flatMap(({ content }) => (typeof content === "string" ? [] : content))
        .filter(({ type }) => type === "tool_result")
        .map(({ content }) => JSON.stringify(content)),
    };
  },

  answer: (id, call) => claudeAnswer(id, call ? [{ name: PREFIX + call.tool, input: call.args }] : []),
};

export function claudeProgram(modules: string, modelOrigin: string, args: string[]): Program {
  return {
    command: join(modules, `@anthropic-ai/claude-code-linux-${process.arch}/claude`),
    args: ["--print", "Go.", "--permission-mode", "default", ...args],
    env: { ANTHROPIC_BASE_URL: modelOrigin, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  };
}

/** An answer that uses these tools side by side, or with none the model's last words. */
export function claudeAnswer(id: string, uses: { name: string; input: unknown }[]): ModelEvent[] {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const blocks = uses.map(({ name, input }, index) => [
    { type: "tool_use", id: `toolu_${id}_${index}`, name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(input) },
  ]);
  const lastWords = [
    { type: "text", text: "" },
    { type: "text_delta", text: "Done." },
  ];
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage } },
    ...(uses.length > 0 ? blocks : [lastWords]).flatMap(([block, delta], index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: uses.length > 0 ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}
