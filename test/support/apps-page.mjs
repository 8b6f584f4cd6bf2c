// A host's page, for the browser: it shows a tool's view with the official bridge, and reports what the view displays.
import {
  AppBridge,
  getToolUiResourceUri,
  isToolVisibilityModelOnly,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const post = async (path, body) => (await fetch(path, { method: "POST", body: JSON.stringify(body) })).json();
const ask = (method, params) => post("/gateway", { method, params });
const REPORTER = `<script>setInterval(() => parent.postMessage({ shown: document.body.innerText }, "*"), 200)</script>`;

const name = new URLSearchParams(location.search).get("tool");
const { tools } = await ask("tools/list");
const { contents } = await ask("resources/read", {
  uri: getToolUiResourceUri(tools.find((tool) => tool.name === name)),
});

const frame = document.createElement("iframe");
frame.sandbox = "allow-scripts";
document.body.append(frame);
const bridge = new AppBridge(null, { name: "test", version: "1" }, { serverTools: {} });
bridge.oncalltool = (params) => {
  // The strictest hosts pass on only what their list offers to views.
  const tool = tools.find((each) => each.name === params.name);
  if (!tool || isToolVisibilityModelOnly(tool)) throw new Error(`A view may not call ${params.name}.`);
  return ask("tools/call", params);
};
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(await ask("tools/call", { name, arguments: {} }));
};
addEventListener("message", ({ data }) => data.shown && post("/shown", data.shown));
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
frame.srcdoc = contents[0].text + REPORTER;
