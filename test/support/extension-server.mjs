// A stdio server with tasks, skills and views, in the era that its options name. It reads them like `mock-stdio.mjs`.
import { createHash, randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const {
  modern,
  journal,
  label = "",
  directoryRead = true,
  varies,
  ownTool,
  listsFiles,
} = JSON.parse(readFileSync(process.argv[2], "utf8"));
const [TASKS, APPS, SKILLS] = ["tasks", "ui", "skills"].map((name) => `io.modelcontextprotocol/${name}`);
const RELATED = "io.modelcontextprotocol/related-task";
const note = (entry) => appendFileSync(journal, `${JSON.stringify(entry)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }).replace(/"(\d+)n"/g, "$1"));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const fail = (code, message, data) => Promise.reject({ code, message, data });
const form = (key) => ({
  method: "elicitation/create",
  params: { mode: "form", message: key, requestedSchema: { type: "object", properties: { name: { type: "string" } } } },
});
const tasks = new Map();
const answers = new Map();
let offered;
let release;
const released = new Promise((resolve) => {
  release = resolve;
});

const view = (visibility) => ({ _meta: { ui: { resourceUri: "ui://board/view.html", visibility } } });
const sees = (_args, { capabilities }) =>
  text(`${label} ${capabilities.extensions?.[APPS] ? "with" : "without"} views`);
const TOOLS = {
  greet: { run: ({ name }) => text(`Hello, ${name}!`) },
  release: { run: () => release() ?? text("released") },
  held: { task: "required", run: () => released.then(() => text(JSON.stringify({ id: 7, filler: "x".repeat(5000) }))) },
  slow_compute: { task: "optional", run: ({ seconds = 0 }) => sleep(seconds * 1000).then(() => text("computed")) },
  failing_job: { task: "required", run: async () => ({ ...text("the job failed"), isError: true }) },
  protocol_error_job: { task: "required", run: () => fail(-32603, "the job broke") },
  confirm_delete: { task: "required", run: async (_args, { ask }) => text(JSON.stringify(await ask("confirm"))) },
  multi_input: { task: "required", run: (_args, { ask }) => Promise.all(["a", "b"].map(ask)).then(() => text("both")) },
  test_tool_with_task: { task: "required", asksFirst: true, run: (_args, { given }) => text(JSON.stringify(given)) },
  show: { listed: view(), run: sees },
  chart: { listed: view(), run: sees },
  Refresh: { listed: view(["app"]), run: sees },
  ...(ownTool && { [ownTool]: { listed: view(["app"]), run: (args) => text(`${label} got ${JSON.stringify(args)}`) } }),
  plain: { listed: { _meta: { ui: { visibility: ["model"] } } }, run: sees },
};

const frontmatter = { name: "refunds", description: "Handle a refund" };
const FILES = {
  "skill://refunds/SKILL.md": `---\nname: refunds\ndescription: Handle a refund\n---\nSee forms/é.md. ${label}`,
  "skill://refunds/forms/mail.md": `Sign with ${process.env.API_TOKEN ?? "your name"}.`,
  [`skill://refunds/forms/only${label}.md`]: label,
};
const skill = {
  uri: "skill://refunds/SKILL.md",
  frontmatter,
  resources: Object.entries(FILES).map(([uri, content]) => ({
    uri,
    digest: `sha256:${createHash("sha256").update(content).digest("hex")}`,
    size: Buffer.byteLength(content),
  })),
};
const CONTENTS = { ...FILES, "ui://board/view.html": `<p>${label}</p>` };
const FOLDERS = {
  "skill://refunds": [
    { uri: skill.uri, name: "SKILL.md" },
    { uri: "skill://refunds/forms", name: "forms", mimeType: "inode/directory" },
  ],
  "skill://refunds/forms": skill.resources.slice(1).map(({ uri }) => ({ uri, name: uri.split("/").at(-1) })),
};

function stateOf({ taskId, status, result, error, inputRequests }) {
  const at = new Date().toISOString();
  const state = { taskId, status, statusMessage: "under way", createdAt: at, lastUpdatedAt: at };
  if (!modern) return { ...state, ttl: 60_000, pollInterval: 20 };
  const details = { result, error, ...(status === "input_required" && { inputRequests }) };
  return { ...state, ttlMs: 60_000, pollIntervalMs: 20, ...details };
}

function start(tool, args, context) {
  const task = { taskId: randomUUID(), status: "working", inputRequests: {} };
  const ask = async (key) => {
    const id = task.taskId + key;
    const { method, params } = form(key);
    task.inputRequests[key] = form(key);
    task.status = "input_required";
    if (!modern) send({ id, method, params: { ...params, _meta: { [RELATED]: { taskId: task.taskId } } } });
    const answer = await new Promise((resolve) => answers.set(id, resolve));
    delete task.inputRequests[key];
    if (Object.keys(task.inputRequests).length === 0) task.status = "working";
    return answer?.content;
  };
  const end = (changes) => task.status === "cancelled" || Object.assign(task, changes);
  task.done = new Promise(setImmediate)
    .then(() => tool.run(args, { ...context, ask }))
    .then(
      (result) => end({ status: result.isError && !modern ? "failed" : "completed", result }),
      (error) => end({ status: "failed", error }),
    );
  tasks.set(task.taskId, task);
  return modern ? { ...stateOf(task), resultType: "task" } : { task: stateOf(task) };
}

const capabilities = { tools: {}, resources: {} };
const METHODS = {
  ...(modern
    ? {
        "server/discover": () => ({
          supportedVersions: ["2026-07-28"],
          capabilities: { ...capabilities, extensions: { [TASKS]: {}, [SKILLS]: { directoryRead } } },
        }),
      }
    : {
        initialize(params) {
          offered = params.capabilities;
          const tasks = { cancel: {}, requests: { tools: { call: {} } } };
          return { protocolVersion: "2025-11-25", capabilities: { ...capabilities, tasks } };
        },
      }),
  "tools/list": () => ({
    tools: Object.entries(TOOLS)
      .filter(([name]) => !varies || name !== "Refresh" || offered.extensions)
      .map(([name, { task, listed }]) => ({
        name,
        description: name,
        inputSchema: { type: "object", properties: { id: { enum: ["9007199254740993n", "9007199254740992n"] } } },
        ...listed,
        ...(task && !modern && { execution: { taskSupport: task } }),
      })),
  }),
  "tools/call"({ name, arguments: args = {}, task, inputResponses, _meta }) {
    const tool = TOOLS[name];
    const context = {
      capabilities: offered ?? _meta["io.modelcontextprotocol/clientCapabilities"],
      given: inputResponses,
    };
    const takesTask = modern ? context.capabilities.extensions?.[TASKS] : task;
    if (tool.task === "required" && !takesTask) {
      return fail(modern ? -32021 : -32601, "Not so", { requiredCapabilities: { extensions: { [TASKS]: {} } } });
    }
    if (tool.asksFirst && !inputResponses) {
      return { resultType: "input_required", inputRequests: { user_name: form("user_name") } };
    }
    return tool.task && takesTask ? start(tool, args, context) : tool.run(args, context);
  },
  "tasks/get": ({ taskId }) => stateOf(tasks.get(taskId)),
  "tasks/update"({ taskId, inputResponses }) {
    for (const [key, answer] of Object.entries(inputResponses)) answers.get(taskId + key)(answer);
    return {};
  },
  async "tasks/result"({ taskId }) {
    const task = tasks.get(taskId);
    await task.done;
    return task.error ? Promise.reject(task.error) : { ...task.result, _meta: { [RELATED]: { taskId } } };
  },
  "tasks/cancel": ({ taskId }) => stateOf(Object.assign(tasks.get(taskId), { status: "cancelled" })),
  "skills/list": () => ({ skills: [skill] }),
  "skills/get": ({ uri }) => (uri === skill.uri ? { skill } : fail(-32602, "No such skill")),
  "resources/list": () => ({
    resources: [
      { uri: skill.uri, ...frontmatter, mimeType: "text/markdown" },
      ...(listsFiles ? FOLDERS["skill://refunds/forms"] : []),
    ],
  }),
  "resources/read": ({ uri }) =>
    uri in CONTENTS
      ? { contents: [{ uri, mimeType: `text/${uri.endsWith("html") ? "html" : "markdown"}`, text: CONTENTS[uri] }] }
      : fail(-32602, "No file"),
  ...(directoryRead && {
    "resources/directory/read": ({ uri }) => (FOLDERS[uri] ? { resources: FOLDERS[uri] } : fail(-32602, "No folder")),
  }),
};

note({ method: "start", pid: process.pid });
createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const { id, method, params = {}, result } = JSON.parse(line);
    if (!method) return answers.get(id)?.(result);
    note({ method, params });
    if (id === undefined) return;
    try {
      const answer = await (METHODS[method]?.(params) ?? fail(-32601, "Method not found"));
      send({ id, result: { ...(modern && { resultType: "complete" }), ...answer } });
    } catch ({ code, message, data }) {
      send({ id, error: { code, message, data } });
    }
  });
