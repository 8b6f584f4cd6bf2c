import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { scratchProject } from "./scratch-project.ts";

afterEach(() => vi.unstubAllEnvs());

const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString().slice(0, 16).replace("T", " ");
const bodyOf = async (project, section) => (await project.call("notepad_read", { section })).replace(/^[^\n]*\n\n/, "");
const STAMP_LINE = /^### \d{4}-\d\d-\d\d \d\d:\d\d\n/;
const PIECES = [
  "#",
  "## ",
  "### ",
  "## MANUAL\n",
  "## Working Memory\n",
  "### 2001-01-01 00:00\n",
  "<!--",
  "-->",
  "<",
  "!--",
  "\\",
  "&",
  "&#10;",
  "&#39;",
  "$&",
  "\n",
  "\r\n",
  "\r",
  " ",
  "\t",
  "\ufeff",
  "\u2028",
  "\ud800",
  "😀",
  "a",
];
const note = fc.string({
  unit: fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(...PIECES) },
    fc.string({ unit: "binary", minLength: 1, maxLength: 2 }),
  ),
  minLength: 1,
});

test("any text reads back the same, and adds nothing that looks like structure, even within a line", async () => {
  const project = scratchProject();
  await fc.assert(
    fc.asyncProperty(note, note, note, async (priority, working, manual) => {
      project.write("notepad.md", "");
      await project.call("notepad_write_priority", { content: manual });
      await project.call("notepad_write_working", { content: working });
      await project.call("notepad_write_manual", { content: manual });
      await project.call("notepad_write_priority", { content: priority });
      await project.call("notepad_write_manual", { content: "next" });
      expect(await project.call("notepad_prune")).toContain("0 pruned, 1 remaining");

      expect(await bodyOf(project, "priority")).toBe(priority);
      expect((await bodyOf(project, "working")).replace(STAMP_LINE, "")).toBe(working);
      expect((await bodyOf(project, "manual")).replace(STAMP_LINE, "").replace(/\n\n### .*\nnext$/, "")).toBe(manual);
      const marks = project
        .read("notepad.md")
        .match(/###? |<!--|\r/g)
        .join("");
      expect(marks).toBe("## <!--## <!--### ## <!--### ### ");
    }),
  );
});

test("ordinary text is stored as it is, under a UTC stamp", async () => {
  vi.stubEnv("TZ", "Asia/Seoul");
  const project = scratchProject();
  const content = "# Title\n  C:\\dir & <b>$1</b> 한글";
  const before = hoursAgo(0);
  expect(await project.call("notepad_write_working", { content })).toContain(`${content.length} characters`);
  const [, stamp, stored] = /### (.{16})\n(.*)\n\n## MANUAL/s.exec(project.read("notepad.md"));
  expect([before, hoursAgo(0)]).toContain(stamp);
  expect(stored).toBe(content);
});

test.for(["Asia/Seoul", "America/Los_Angeles"])(
  "pruning in %s goes by UTC, and takes only old working entries",
  async (zone) => {
    vi.stubEnv("TZ", zone);
    const project = scratchProject();
    const fresh = `### ${hoursAgo(18)}\nfresh\n### Details\nmore &#39;`;
    project.write(
      "notepad.md",
      `## Working Memory\nundated\n### ${hoursAgo(25)}\nold\n${fresh}\n## MANUAL\n### 2001-01-01 00:00\nlasting`,
    );
    expect(await project.call("notepad_stats")).toContain("entries: 2, the oldest from");
    expect(await project.call("notepad_prune", { daysOld: 1 })).toContain("1 pruned, 1 remaining");
    expect(await bodyOf(project, "working")).toBe(`undated\n\n${fresh}`);
    expect(await bodyOf(project, "manual")).toContain("lasting");
  },
);

test("adding a working entry prunes those past seven days, and says so", async () => {
  const project = scratchProject();
  project.write("notepad.md", `## Working Memory\n### ${hoursAgo(169)}\nold\n### ${hoursAgo(167)}\nrecent\n`);
  expect(await project.call("notepad_write_working", { content: "new" })).toContain("Pruned 1");
  expect((await bodyOf(project, "working")).match(/^\w+/gm)).toEqual(["recent", "new"]);
});

const CLEAN =
  "# Notepad\n\n## Priority Context\n<!-- mine -->\nkey\n\n## Ideas\nfree\n\n## MANUAL\nfirst\n<!-- aside -->\n";

test.for([
  ["clean", CLEAN],
  ["CRLF and a BOM", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["trailing spaces", CLEAN.replace(/^## (P|M).*/gm, "$&  ")],
  ["another case", CLEAN.replace("MANUAL", "Manual")],
  ["a repeated heading", CLEAN.replace("first\n", "first\n## MANUAL\n<!-- x -->\n")],
])("a hand-edited file without Working Memory takes writes and keeps its text: %s", async ([, text]) => {
  const project = scratchProject();
  project.write("notepad.md", text);
  await project.call("notepad_write_working", { content: "work" });
  await project.call("notepad_write_manual", { content: "second" });
  expect(await bodyOf(project, "priority")).toBe("key");
  expect(await bodyOf(project, "working")).toMatch(/^### .*\nwork$/);
  expect(await bodyOf(project, "manual")).toMatch(/^first\n+<!-- aside -->\n\n### .*\nsecond$/);
  expect(project.read("notepad.md")).toContain(
    "## Priority Context\n<!-- mine -->\nkey\n\n## Ideas\nfree\n\n## MANUAL\n",
  );
});

test("a file that isn't UTF-8 is refused and left alone", async () => {
  const project = scratchProject();
  const bytes = Buffer.from("## MANUAL\ncafé", "latin1");
  writeFileSync(project.write("notepad.md", ""), bytes);
  await expect(project.call("notepad_write_manual", { content: "x" })).rejects.toThrow("UTF-8");
  expect(readFileSync(project.path("notepad.md"))).toEqual(bytes);
});

test("Priority Context warns past 500 characters, and can be emptied", async () => {
  const { call } = scratchProject();
  expect(await call("notepad_write_priority", { content: "x".repeat(500) })).not.toContain("aim for");
  expect(await call("notepad_write_priority", { content: "é".repeat(501) })).toContain("aim for 500");
  expect(await call("notepad_stats")).toContain("Priority Context: 1002 bytes");
  await call("notepad_write_priority", { content: "" });
  expect(await call("notepad_read", { section: "priority" })).toContain("is empty");
});

test("reads, prunes and refused writes create nothing", async () => {
  const { call, has } = scratchProject();
  for (const tool of ["notepad_read", "notepad_stats", "notepad_prune"])
    expect(await call(tool)).toContain("no notepad");
  await expect(call("notepad_write_working")).rejects.toThrow("content");
  await expect(call("notepad_write_priority", { content: "x".repeat(5000) })).rejects.toThrow("2000");
  expect(has("")).toBe(false);
});
