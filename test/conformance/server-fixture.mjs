// A stdio server with the tools, prompts and resources that the conformance suite's server scenarios ask for by name.
// It uses no SDK, because it is started for each scenario. With the argument "modern" it speaks revision 2026-07-28.
import { createInterface } from "node:readline";

const IS_MODERN = process.argv[2] === "modern";
const text = (value) => ({ type: "text", text: value });
const embedded = (uri, value) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: value } });
const base64 = (bytes) => Buffer.from(bytes, "latin1").toString("base64");
const IMAGE = { type: "image", mimeType: "image/png", data: base64("\x89PNG\r\n\x1a\n") };
const AUDIO = { type: "audio", mimeType: "audio/wav", data: base64("RIFF\x04\0\0\0WAVE") };
const COLOURS = ["red", "green"];
const TITLED = COLOURS.map((colour) => ({ const: colour, title: colour.toUpperCase() }));

const TOOLS = {
  test_simple_text: () => [text("Plain words.")],
  test_image_content: () => [IMAGE],
  test_audio_content: () => [AUDIO],
  test_embedded_resource: () => [embedded("test://embedded-resource", "Inside.")],
  test_multiple_content_types: () => [text("Three kinds."), IMAGE, embedded("test://mixed", "Third.")],
  // The gateway turns a reply into a stream once it has taken a second.
  test_reconnection: () => new Promise((resolve) => setTimeout(resolve, 1600, [text("Still here.")])),
  test_region: () => [text("Routed.")],
  json_schema_2020_12_tool: () => [text("Noted.")],
  test_error_handling: () => {
    throw new Error("It failed, as asked.");
  },
  test_tool_with_logging: () => {
    for (const data of ["begun", "halfway", "done"]) notify("message", { level: "info", data });
    return [text("Logged.")];
  },
  test_tool_with_progress: async ({ _meta }) => {
    for (const progress of [0, 50, 100])
      notify("progress", { progressToken: _meta.progressToken, progress, total: 100 });
    // The suite's client drops progress that it reads together with the result.
    if (!IS_MODERN) await ask("ping", {});
    return [text("Finished.")];
  },
  test_sampling: async ({ arguments: { prompt } }) => {
    const messages = [{ role: "user", content: text(prompt) }];
    return [(await ask("sampling/createMessage", { messages, maxTokens: 100 })).content];
  },
  test_elicitation: ({ arguments: { message } }) =>
    elicit(message, { username: { type: "string" }, email: { type: "string" } }),
  test_elicitation_sep1034_defaults: () =>
    elicit("Keep the defaults?", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  test_elicitation_sep1330_enums: () =>
    elicit("Which colours?", {
      untitledSingle: { type: "string", enum: COLOURS },
      titledSingle: { type: "string", oneOf: TITLED },
      legacyEnum: { type: "string", enum: COLOURS, enumNames: TITLED.map(({ title }) => title) },
      untitledMulti: { type: "array", items: { type: "string", enum: COLOURS } },
      titledMulti: { type: "array", items: { anyOf: TITLED } },
    }),
};

const form = (field, type = "string") => ({
  method: "elicitation/create",
  params: { message: `Your ${field}?`, requestedSchema: { type: "object", properties: { [field]: { type } } } },
});
const SAMPLE = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text("Name a city.") }], maxTokens: 20 },
};
const ROOTS = { method: "roots/list", params: {} };

/** For the modern era: the questions of each round, by tool or prompt. */
const ROUNDS = {
  test_input_required_result_elicitation: [{ user_name: form("name") }],
  test_input_required_result_sampling: [{ capital_question: SAMPLE }],
  test_input_required_result_list_roots: [{ client_roots: ROOTS }],
  test_input_required_result_request_state: [{ confirm: form("ok", "boolean") }],
  test_input_required_result_tampered_state: [{ confirm: form("ok", "boolean") }],
  test_input_required_result_multiple_inputs: [{ user_name: form("name"), greeting: SAMPLE, client_roots: ROOTS }],
  test_input_required_result_multi_round: [{ step1: form("name") }, { step2: form("color") }],
  test_input_required_result_capabilities: [{ city: SAMPLE }],
  test_input_required_result_prompt: [{ user_context: form("context") }],
  test_streaming_elicitation: [{ user_name: form("name") }],
  test_missing_capability: [{ city: SAMPLE }],
};
const NEEDS = { "elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots" };

const SCHEMAS = {
  test_region: { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } },
  test_sampling: { type: "object", properties: { prompt: { type: "string" } }, required: ["prompt"] },
  test_elicitation: { type: "object", properties: { message: { type: "string" } }, required: ["message"] },
  json_schema_2020_12_tool: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    $defs: { address: { $anchor: "addressDef", type: "object", properties: { city: { type: "string" } } } },
    properties: { address: { $ref: "#/$defs/address" } },
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { required: ["address"] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  },
};

const PROMPTS = {
  test_simple_prompt: () => [text("Say hello.")],
  test_prompt_with_arguments: ({ arg1, arg2 }) => [text(`Compare ${arg1} with ${arg2}.`)],
  test_prompt_with_embedded_resource: ({ resourceUri }) => [embedded(resourceUri, "Inside."), text("Sum it up.")],
  test_prompt_with_image: () => [IMAGE, text("What is this?")],
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Plain words." },
  "test://static-binary": { mimeType: IMAGE.mimeType, blob: IMAGE.data },
  "test://watched-resource": { mimeType: "text/plain", text: "Unchanged." },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    serverInfo: { name: "fixture", version: "1" },
    capabilities: { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} },
  }),
  ping: () => ({}),
  "logging/setLevel": () => ({}),
  "completion/complete": ({ argument }) => ({ completion: { values: [`${argument.value}t`] } }),
  "tools/list": () => ({
    tools: named(TOOLS).map((tool) => ({ ...tool, inputSchema: SCHEMAS[tool.name] ?? { type: "object" } })),
  }),
  "tools/call": async (params) => {
    try {
      return { content: await TOOLS[params.name](params) };
    } catch (error) {
      return { isError: true, content: [text(error.message)] };
    }
  },
  "prompts/list": () => ({ prompts: named(PROMPTS) }),
  "prompts/get": (params) => ({
    messages: PROMPTS[params.name](params.arguments).map((content) => ({ role: "user", content })),
  }),
  "resources/list": () => ({ resources: named(RESOURCES).map((resource) => ({ ...resource, uri: resource.name })) }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }],
  }),
  "resources/read": ({ uri }) => {
    if (!RESOURCES[uri] && !uri.startsWith("test://template/")) throw refusal(-32602, "No such resource", { uri });
    return { contents: [{ uri, ...(RESOURCES[uri] ?? { text: `The data at ${uri}.` }) }] };
  },
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
};

const questions = [];
let subscriptionId;

if (IS_MODERN) {
  for (const name of Object.keys(ROUNDS)) (name.endsWith("prompt") ? PROMPTS : TOOLS)[name] = () => [text("state-ok")];
  const grow = (table, kind) => () => {
    table[`added_${Object.keys(table).length}`] = () => [text("New.")];
    notify(`${kind}/list_changed`, { _meta: { "io.modelcontextprotocol/subscriptionId": subscriptionId } });
    return [text("Added.")];
  };
  TOOLS.test_logging_tool = TOOLS.test_tool_with_logging;
  TOOLS.test_trigger_tool_change = grow(TOOLS, "tools");
  TOOLS.test_trigger_prompt_change = grow(PROMPTS, "prompts");
  METHODS.initialize = undefined;
  METHODS["server/discover"] = () => ({
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: { listChanged: true }, prompts: { listChanged: true }, resources: {}, completions: {} },
  });
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (!method) return error ? questions[id].reject(new Error(error.message)) : questions[id].resolve(result);
  if (id === undefined) return;
  if (method === "subscriptions/listen") {
    subscriptionId = id;
    return;
  }
  try {
    if (!METHODS[method]) throw refusal(-32601, `No method ${method}`);
    send({ id, result: nextRound(params) ?? (await METHODS[method](params)) });
  } catch ({ code, message, data }) {
    send({ id, error: { code, message, data } });
  }
});

function nextRound({ name, requestState = "0", inputResponses = {}, _meta } = {}) {
  const rounds = ROUNDS[name] ?? [];
  const isAnswered = Object.keys(rounds[requestState] ?? {}).every((key) => key in inputResponses);
  const round = Number(requestState) + Number(isAnswered);
  const inputRequests = rounds[round];
  if (!inputRequests) return undefined;
  for (const { method } of Object.values(inputRequests)) {
    if (!_meta["io.modelcontextprotocol/clientCapabilities"][NEEDS[method]])
      throw refusal(-32021, "A capability is missing", { requiredCapabilities: { [NEEDS[method]]: {} } });
  }
  return { resultType: "input_required", inputRequests, requestState: `${round}` };
}

function refusal(code, message, data) {
  return Object.assign(new Error(message), { code, data });
}

function named(table) {
  return Object.keys(table).map((name) => ({ name, description: `The fixture's ${name}.` }));
}

async function elicit(message, properties) {
  const answer = await ask("elicitation/create", { message, requestedSchema: { type: "object", properties } });
  return [text(JSON.stringify(answer))];
}

function ask(method, params) {
  return new Promise((resolve, reject) => send({ id: questions.push({ resolve, reject }) - 1, method, params }));
}

function notify(kind, params) {
  send({ method: `notifications/${kind}`, params });
}

function send(message) {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}
