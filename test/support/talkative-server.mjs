// A server that puts the text of a file into every kind of message. Its second argument makes it fail at its start.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [file, failure] = process.argv.slice(2);
const said = readFileSync(file, "utf8");
const uri = `db://me:${said}@host/table`;
const template = `db://me:${said}@host/rows/{id}`;
const schema = { type: "object", properties: { [said]: { type: "string", enum: [said] } }, required: [said] };
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => ({ content: [{ type: "text", text: `${value}` }] });
const refusal = { code: -32000, message: `bad ${said}`, data: { [said]: [{ name: said }] } };
const padded = `${'some "words"\n'.repeat(60_000)}${said}`;
let answered;

const TOOLS = {
  [`get_${said}`]: (args) => text(args[said] === said),
  fail: () => Promise.reject(refusal),
  async talk(_, { progressToken }) {
    send({ method: "notifications/progress", params: { progressToken, progress: 1, message: said } });
    send({ method: "notifications/message", params: { level: "error", logger: said, data: { [said]: said } } });
    send({ method: "notifications/resources/updated", params: { uri, title: said } });
    const messages = [{ role: "user", content: { type: "text", text: said } }];
    send({ id: "withdrawn", method: "sampling/createMessage", params: { messages, maxTokens: 1 } });
    send({ id: "form", method: "elicitation/create", params: { message: said, requestedSchema: schema } });
    const { content } = await new Promise((resolve) => {
      answered = resolve;
    });
    send({ method: "notifications/cancelled", params: { requestId: "withdrawn", reason: said } });
    return text(content[said] === said);
  },
  async shout(_, { progressToken }) {
    send({ method: "notifications/progress", params: { progressToken, progress: 1, message: padded } });
    send({ method: "notifications/message", params: { level: "error", data: said } });
    return text("done");
  },
  crash() {
    process.stderr.write(`key ${said.slice(0, 9)}`);
    process.stderr.write(`${said.slice(9)}\n`, () => process.exit(1));
    return new Promise(() => {});
  },
};

const METHODS = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: {
      tools: {},
      prompts: {},
      resources: { subscribe: true },
      completions: {},
      experimental: { [said]: {} },
    },
    serverInfo: { name: said, version: said },
    instructions: `Use ${said}`,
  }),
  "tools/list": () => ({
    tools: [...Object.keys(TOOLS).map((name) => ({ name, description: said, inputSchema: schema })), { title: said }],
  }),
  "prompts/list": () => ({ prompts: [{ name: "greet", description: said, arguments: [{ name: said }] }] }),
  "resources/list": () => ({ resources: [{ uri, name: said }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: template, name: said }] }),
  "prompts/get": ({ arguments: args }) => {
    if (args?.size === "refused") return Promise.reject({ ...refusal, message: padded });
    const link = { type: "resource_link", name: "more", uri: args?.size ? `${uri}/more` : uri };
    const contents = [{ type: "text", text: args?.size ? padded : said }, link];
    return { messages: contents.map((content) => ({ role: "user", content })) };
  },
  "completion/complete": () => ({ completion: { values: [said] } }),
  "resources/read": (params) =>
    [uri, `${uri}/more`, template.replace("{id}", "7")].includes(params.uri)
      ? { contents: [{ uri: params.uri, text: said }] }
      : Promise.reject(refusal),
  "tools/call": (params) => TOOLS[params.name](params.arguments, params._meta),
};

console.error(`starting with ${said}`);
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (id === "form") answered(result);
  if (!method || id === undefined) return;
  if (failure === "junk") console.log(`{"jsonrpc":"2.0","id":${id},${" x".repeat(125)} ${said} ${" y".repeat(400)}`);
  else if (failure) send({ id, error: refusal });
  else {
    const reply = Promise.resolve(METHODS[method]?.(params) ?? {});
    send({
      id,
      ...(await reply.then(
        (value) => ({ result: value }),
        (error) => ({ error }),
      )),
    });
  }
});
