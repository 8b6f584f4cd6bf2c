import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { estimateTokens } from "../../src/meta/tokens.ts";
import { hasCatalogs, loadCatalogs } from "./catalogs.ts";

test.skipIf(!hasCatalogs)("the estimate is within 6% of o200k_base for every real server", () => {
  for (const { server, tools } of loadCatalogs()) {
    const text = tools
      .map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema }))
      .join("\n");
    expect(Math.abs(estimateTokens(text) / countTokens(text) - 1), server).toBeLessThan(0.06);
  }
});
