import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { parseSkill } from "../../src/toolbox/skills/front-matter.ts";
import { callerIn, scratchProject } from "./scratch-project.ts";

const skill = (name, more = "triggers: [go]") =>
  `---\nname: ${name}\ndescription: About ${name}\n${more}\n---\nThe body`;

function setUp() {
  const project = scratchProject();
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, project.box.dir);
  return project;
}
afterEach(() => vi.unstubAllEnvs());

test("each tool lists its scopes, the project wins on equal ids, and no body is shown", async () => {
  const { box, call, write } = setUp();
  write("skills/deep/a.md", skill("Same Name", "triggers: [go]\ntags: [x, y]"));
  box.write("app/.agents/skills/b/SKILL.md", skill("b"));
  box.write(".omc/skills/c.md", skill("same name"));
  box.write(".claude/skills/omc-learned/d.md", skill("d"));
  const ids = async (tool) => (await call(tool)).match(/(?<=^- )\S+ \(\w+/gm);
  expect(await ids("load_omc_skills_local")).toEqual(["same-name (project", "b (project"]);
  expect(await ids("load_omc_skills_global")).toEqual(["same-name (user", "d (user"]);
  expect(await ids("list_omc_skills")).toEqual(["same-name (project", "b (project", "d (user"]);
  const all = await call("list_omc_skills");
  expect(all).toContain(`${join("deep", "a.md")}) Same Name: About Same Name\n  triggers: go; tags: x, y`);
  expect(all).toMatch(/Skipped \(1\):\n.*c\.md: .*a\.md has the same id/);
  expect(all).not.toContain("The body");
});

test("from a subfolder, the project's skills are found", async () => {
  const { box, root, write } = setUp();
  write("skills/a.md", skill("a"));
  box.write("app/src/file", "");
  expect(await callerIn(join(root, "src"))("load_omc_skills_local")).toContain("- a (project");
  expect(await callerIn(box.dir)("list_omc_skills", { projectRoot: root })).toContain("- a (project");
  await expect(callerIn(box.dir)("list_omc_skills")).rejects.toThrow("as projectRoot");
});

test("what is skipped is named, with why", async () => {
  const { call, write, path } = setUp();
  write("skills/a.md", "# No front matter");
  write("skills/b.md", skill("b", "triggers: []"));
  write("skills/c.md", skill("c", "triggers: [open\ntags: x"));
  symlinkSync(write("elsewhere.md", skill("d")), path("skills/d.md"));
  write(`skills/${"e/".repeat(11)}e.md`, skill("e"));
  expect(await call("load_omc_skills_local")).toMatch(
    /^No skills.*a\.md: it doesn't start.*b\.md: triggers is empty.*c\.md: .*not YAML.*line 5.*d\.md: symbolic.*deeper than 10/s,
  );
});

test.each([
  [`\uFEFF${skill("a").replaceAll("\n", "\r\n")}`, { id: "a", triggers: ["go"] }],
  [skill("Fix: issue #12"), { id: "fix-issue-12", description: "About Fix: issue #12" }],
  [skill("a", "triggers:\n- 404\n- 'no, really'\nid: own"), { id: "own", triggers: ["404", "no, really"] }],
  [
    skill("a", "  and more\ntriggers: one phrase\ntags:"),
    { description: "About a and more", triggers: ["one phrase"], tags: [] },
  ],
  [skill("배포 절차"), { id: "배포-절차" }],
])("front matter as people write it: %j", (text, expected) => {
  expect(parseSkill(text)).toMatchObject(expected);
});

test("whatever a YAML writer wrote is read back", () => {
  const text = fc.string({ maxLength: 200, size: "max" }).map((each) => each.trim() || "x");
  fc.assert(
    fc.property(fc.record({ name: text, description: text, triggers: fc.array(text, { minLength: 1 }) }), (fields) => {
      expect(parseSkill(`---\n${stringify(fields)}---\n`)).toMatchObject({ ...fields });
    }),
  );
});
