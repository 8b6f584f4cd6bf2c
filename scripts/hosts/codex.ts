import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import * as z from "zod";
import type { Host, ModelEvent, Program, Turn } from "./host.ts";

const NAMESPACE = "mcp__facade";

const Request = z.object({
  tools: z.array(z.object({ name: z.string().optional(), tools: z.array(z.object({ name: z.string() })).optional() })),
  input: z.array(z.object({ type: z.string().optional(), output: z.unknown().optional() })),
});

export const codex: Host = {
  package: "@openai/codex",
  modelPath: "/v1/responses",

  prepare({ modules, home, modelOrigin, gateway }): Program {
    const entry = "url" in gateway ? { url: gateway.url, bearer_token_env_var: "FACADE_TOKEN" } : gateway;
    const config = {
      model: "mock",
      // With no terminal, nobody can approve a tool that is not read-only.
      // Unless a server is required, a busy machine's Codex asks its model before that server has started.
      mcp_servers: { facade: { ...entry, default_tools_approval_mode: "approve", required: true } },
    };
    mkdirSync(join(home, ".codex"));
    writeFileSync(join(home, ".codex/config.toml"), stringify(config));
    return { ...codexProgram(modules, modelOrigin), env: "url" in gateway ? { FACADE_TOKEN: gateway.token } : {} };
  },

  readTurn(body): Turn {
    const { tools, input } = Request.parse(body);
    return {
      tools: tools.find(({ name }) => name === NAMESPACE)?.tools?.map(({ name }) => name) ?? [],
      deferred: [],
      results: input.filter(({ type }) => type === "function_call_output").map(({ output }) => JSON.stringify(output)),
    };
  },

  answer: (id, call) =>
    codexAnswer(
      id,
      call && { type: "function_call", namespace: NAMESPACE, name: call.tool, arguments: JSON.stringify(call.args) },
    ),
};

export function codexProgram(modules: string, modelOrigin: string, settings: string[] = []): Program {
  const provider = `model_providers.mock={name="mock",base_url="${modelOrigin}/v1",wire_api="responses"}`;
  const flags = ['model_provider="mock"', provider, ...settings].flatMap((setting) => ["--config", setting]);
  const args = [join(modules, "@openai/codex/bin/codex.js"), "exec", "--skip-git-repo-check", ...flags, "Go."];
  return { command: process.execPath, args, env: {} };
}

/** An answer that makes this call, or with none the model's last words. */
export function codexAnswer(id: string, call: object | undefined): ModelEvent[] {
  const item = call
    ? { ...call, call_id: id }
    : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
}
