// The echo server in revision 2026-07-28, with a view as large as the official examples' and 50 skills of 5 files.
const { createHash } = require("node:crypto");
const { methods, serve } = require("./echo-server.cjs");

const VIEW = "ui://echo/view.html";
const page = `<!doctype html><head></head><body>${'<p class="row">A line of the page.</p>\n'.repeat(10_000)}`;
const file = "A step to take.\n".repeat(200);
const digest = `sha256:${createHash("sha256").update(file).digest("hex")}`;
const skills = Array.from({ length: 50 }, (_, at) => ({
  uri: `skill://s${at}/SKILL.md`,
  frontmatter: { name: `s${at}`, description: "A skill" },
  resources: ["SKILL", ..."abcd"].map((name) => ({ uri: `skill://s${at}/${name}.md`, digest, size: file.length })),
}));
const tool = (name, ui) => ({ name, inputSchema: { type: "object" }, _meta: { ui } });
const complete = (result) => ({ resultType: "complete", ttlMs: 0, cacheScope: "private", ...result });
const capabilities = { tools: {}, resources: {}, extensions: { "io.modelcontextprotocol/skills": {} } };

Object.assign(methods, {
  "server/discover": () => complete({ supportedVersions: ["2026-07-28"], capabilities }),
  "tools/list": () => complete({ tools: [tool("show", { resourceUri: VIEW }), tool("echo", { visibility: ["app"] })] }),
  "resources/list": () => complete({ resources: [] }),
  "resources/read": ({ uri }) =>
    complete({
      contents: [uri === VIEW ? { uri, mimeType: "text/html;profile=mcp-app", text: page } : { uri, text: file }],
    }),
  "skills/list": () => complete({ skills }),
  "skills/get": ({ uri }) => complete({ skill: skills.find((skill) => skill.uri === uri) }),
});
serve();
