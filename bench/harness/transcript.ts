import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import type { Connection, ToolCall } from "./connection.ts";

/** Makes a model's calls, and adds up the tokens of what it would write and read. */
export class Transcript {
  tokens = 0;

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

export function tokensOf(text: string): number {
  return countTokens(text, { disallowedSpecial: new Set() });
}
