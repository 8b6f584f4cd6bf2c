import { expect, test } from "vitest";
import { readSnippet } from "../../src/cli/commands/add/snippet.ts";

const upstream = { command: "npx", args: ["-y", "a “b” ... c"], env: { KEY: "${KEY}" } };
const entry = JSON.stringify(upstream, null, 2);

test.each([
  `{"mcpServers": {"db": ${entry}}}`,
  `Add this:\r\n\`\`\`json\r\n{"mcpServers": {"db": ${entry}}}\r\n\`\`\`\r\nThen restart.`,
  `{"mcp": {"inputs": [], "servers": {"db": ${entry}}}}`,
  `"mcpServers": {\n  ...\n  "db": ${entry},\n  ...\n}`,
  `// In your settings\n"db": ${entry},`,
  `{\u00a0“db”:\u00a0${entry}}`,
  `{"mcp": {"db": {"type": "local", "command": ["npx", "-y", "a “b” ... c"], "environment": {"KEY": "{env:KEY}"}}}}`,
])("the snippet %j is read", (text) => {
  expect(readSnippet(text, {})).toEqual([{ name: "db", entry: { upstream }, warnings: [] }]);
});

test("a mistake is named by its line, and text with no server is refused", () => {
  expect(() => readSnippet('Text\n```json\n{\n  "db": {"command": npx}\n}\n```', {})).toThrow("snippet:4:");
  expect(() => readSnippet("{}", {})).toThrow("has no server");
});
