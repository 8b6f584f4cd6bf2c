// Your own tools, with no build. Copy this file next to your config, and add an entry:
//   "mine": { "upstream": { "module": "./example-tools.mjs" }, "used": ["*"] }
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";

export default ({ z }) => [
  {
    name: "count_words",
    description: "Count the lines and words of a text file in the project.",
    annotations: { readOnlyHint: true },
    schema: { path: z.string().describe("Relative to the project") },
    // Plain data is returned as JSON. What a handler throws becomes an error result.
    async handler({ path }, { project, signal }) {
      const text = await readFile(resolve(await project(), path), { encoding: "utf8", signal });
      return { lines: text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0, words: text.match(/\S+/g)?.length ?? 0 };
    },
  },
  {
    name: "time_in",
    description: "Tell the date and time in a time zone.",
    annotations: { readOnlyHint: true },
    schema: { zone: z.string().default("UTC").describe("Such as Asia/Seoul") },
    handler({ zone }) {
      console.log("asked for", zone); // goes to this server's log
      return new Date().toLocaleString("en-GB", { timeZone: zone, dateStyle: "full", timeStyle: "long" });
    },
  },
];
