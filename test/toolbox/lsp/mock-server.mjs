// A language server that publishes its diagnostics. Words in a document's text choose how it misbehaves.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-jsonrpc/node";

const journal = (event) => appendFileSync("journal.txt", `${event} ${process.pid}\n`);
const appears = async (file) => {
  while (!existsSync(file)) await new Promise((resolve) => setTimeout(resolve, 10));
};
const crash = (why) => process.stderr.write(`${why}\n`, () => process.exit(3));
const range = (line) => ({ start: { line, character: 0 }, end: { line, character: 1 } });
const rpc = createMessageConnection(process.stdin, process.stdout);
const publish = (uri, diagnostics, version) =>
  rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics, version });
let text = "";
let indexed = false;
let settings;

journal("start");
if (existsSync("no-start")) crash("libmock.so: cannot open shared object file");
else rpc.listen();

rpc.onRequest("initialize", async () => {
  if (existsSync("slow-start")) await appears("go");
  return { capabilities: { documentSymbolProvider: true } };
});
rpc.onNotification("workspace/didChangeConfiguration", (params) => {
  settings = params.settings;
});
rpc.onNotification("workspace/didChangeWatchedFiles", () => journal("watched"));
rpc.onRequest("shutdown", () => null);
rpc.onNotification("exit", () => process.exit(0));
rpc.onRequest("textDocument/documentSymbol", () => []);
rpc.onNotification("textDocument/didClose", ({ textDocument }) => {
  // Busy for a moment, so that the empty list comes late but in order.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  publish(textDocument.uri, []);
});
rpc.onNotification("textDocument/didChange", ({ contentChanges }) => {
  text = contentChanges[0].text;
});
rpc.onNotification("textDocument/didOpen", async ({ textDocument: { uri, version, text: opened } }) => {
  text = opened;
  journal("open");
  if (text.includes("INDEX")) {
    rpc.sendNotification("$/progress", { token: 1, value: { kind: "begin", title: "Indexing" } });
    await appears("go");
    indexed = true;
    rpc.sendNotification("$/progress", { token: 1, value: { kind: "end" } });
  }
  if (text.includes("UNTITLED")) rpc.sendNotification("$/progress", { token: 3, value: { kind: "begin", title: "" } });
  if (text.includes("SILENT")) return;
  publish(uri, [], version - 1);
  const diagnostics = text.includes("BAD") ? [{ range: range(0), message: "bad word" }] : [];
  setTimeout(() => publish(uri, diagnostics, version), 50);
});

rpc.onRequest("textDocument/references", ({ textDocument: { uri } }) =>
  Array.from({ length: 700 }, (_, line) => ({ uri, range: range(line) })),
);
rpc.onRequest("textDocument/codeAction", () => [
  { title: "Tweak", command: "clangd.applyTweak" },
  { title: "Tidy", command: "mock.tidy" },
]);
rpc.onRequest("workspace/executeCommand", async ({ command }) => {
  journal(command);
  const edit = { changes: { [pathToFileURL("a.c")]: [{ range: range(0), newText: "x" }] } };
  if (!(await rpc.sendRequest("workspace/applyEdit", { edit })).applied) throw new Error("not applied");
});
rpc.onRequest("textDocument/hover", async (_params, token) => {
  journal("hover");
  token.onCancellationRequested(() => journal("cancelled"));
  if (text.includes("CRASH") && !existsSync("crashed")) {
    if (text.includes("ONCE")) writeFileSync("crashed", "");
    return new Promise(() => crash("panic: index out of range"));
  }
  if (text.includes("HOLD")) await appears("go");
  if (text.includes("SETTINGS")) return { contents: JSON.stringify(settings) };
  if (text.includes("WATCH")) {
    await rpc.sendRequest("client/registerCapability", {
      registrations: [{ id: "1", method: "workspace/didChangeWatchedFiles" }],
    });
  }
  if (!text.includes("ASK")) return { contents: `${text} indexed=${indexed}` };
  const answers = await Promise.all([
    rpc.sendRequest("workspace/configuration", { items: [{ section: "a" }, { section: "b" }] }),
    rpc.sendRequest("window/workDoneProgress/create", { token: 2 }),
    rpc.sendRequest("client/registerCapability", { registrations: [] }),
    rpc.sendRequest("workspace/diagnostic/refresh"),
    rpc.sendRequest("mock/unknown").catch((error) => error.code),
  ]);
  return { contents: JSON.stringify(answers) };
});
