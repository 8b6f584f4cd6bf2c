import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import type { ToolDefinition } from "../../src/wire/protocol.ts";
import type { Connection, ToolCall } from "./connection.ts";

/** Makes a model's calls, and adds up the tokens of what it would write and read. */
export class Transcript {
  tokens = 0;

  /** The tools and the instructions, which a host puts before everything else. */
  async list(connection: Connection): Promise<void> {
    this.tokens += listTokens(await connection.definitions(), connection.instructions);
  }

  /** Returns the text. Hosts show either it or the structured content: the cheaper one counts. */
  async call(connection: Connection, name: string, args: ToolCall["arguments"]): Promise<string> {
    const call = { name, arguments: args };
    const { content, structuredContent } = await connection.result(call);
    const text = content.map((block) => block.text ?? "").join("\n");
    const forms = structuredContent === undefined ? [text] : [text, JSON.stringify(structuredContent)];
    this.tokens += tokensOf(JSON.stringify(call)) + Math.min(...forms.map(tokensOf));
    return text;
  }
}

/** Only the parts of a tool that every host gives to the model count. */
export function listTokens(tools: ToolDefinition[], instructions: string): number {
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return tokensOf(JSON.stringify(shown)) + tokensOf(instructions);
}

export function tokensOf(text: string): number {
  return countTokens(text, { disallowedSpecial: new Set() });
}
