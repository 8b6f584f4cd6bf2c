import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import * as z from "zod";
import type { Host, Program, Turn } from "./host.ts";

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
      model_provider: "mock",
      model_providers: { mock: { name: "mock", base_url: `${modelOrigin}/v1`, wire_api: "responses" } },
      // With no terminal, nobody can approve a tool that is not read-only.
      mcp_servers: { facade: { ...entry, default_tools_approval_mode: "approve" } },
    };
    mkdirSync(join(home, ".codex"));
    writeFileSync(join(home, ".codex/config.toml"), stringify(config));
    const args = [join(modules, "@openai/codex/bin/codex.js"), "exec", "--skip-git-repo-check", "Go."];
    return { command: process.execPath, args, env: "url" in gateway ? { FACADE_TOKEN: gateway.token } : {} };
  },

  readTurn(body): Turn {
    const { tools, input } = Request.parse(body);
    return {
      tools: tools.find(({ name }) => name === NAMESPACE)?.tools?.map(({ name }) => name) ?? [],
      deferred: [],
      results: input.filter(({ type }) => type === "function_call_output").map(({ output }) => JSON.stringify(output)),
    };
  },

  answer(id, call): ReturnType<Host["answer"]> {
    const item = call
      ? {
          type: "function_call",
          call_id: id,
          namespace: NAMESPACE,
          name: call.tool,
          arguments: JSON.stringify(call.args),
        }
      : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};
