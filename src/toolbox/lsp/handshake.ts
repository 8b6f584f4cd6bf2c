import { basename } from "node:path";
import type { ClientCapabilities, InitializeParams, SymbolKind, WorkspaceFolder } from "vscode-languageserver-protocol";
import { IDENTITY } from "../../wire/protocol.ts";
import { SYMBOL_KINDS } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import type { LspLaunch } from "./launch.ts";
import { uriOf } from "./source.ts";

const symbolKind = { valueSet: SYMBOL_KINDS.map((_name, index) => (index + 1) as SymbolKind) };

const CAPABILITIES: ClientCapabilities = {
  window: { workDoneProgress: true },
  workspace: {
    applyEdit: true,
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
    symbol: { symbolKind },
    workspaceEdit: { documentChanges: true, resourceOperations: ["create", "rename", "delete"] },
  },
  textDocument: {
    hover: { contentFormat: ["markdown", "plaintext"] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true, symbolKind },
    publishDiagnostics: { versionSupport: true },
    // Pyright offers pulled diagnostics only by registration.
    diagnostic: { dynamicRegistration: true },
    implementation: {},
    callHierarchy: {},
    rename: { prepareSupport: true },
    codeAction: {
      codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix", "refactor", "source"] } },
      isPreferredSupport: true,
      dataSupport: true,
      resolveSupport: { properties: ["edit"] },
    },
  },
};

export function initializeParams({ root, spec, initializationOptions }: LspLaunch): InitializeParams {
  // Diagnostics are asked of tsserver itself. Its checks in the background would only delay answers.
  const textDocument = { ...CAPABILITIES.textDocument, ...(spec === TSSERVER && { publishDiagnostics: undefined }) };
  return {
    processId: process.pid,
    clientInfo: IDENTITY,
    rootUri: uriOf(root),
    workspaceFolders: workspaceFolders(root),
    initializationOptions,
    capabilities: { ...CAPABILITIES, textDocument },
  };
}

export function workspaceFolders(root: string): WorkspaceFolder[] {
  return [{ uri: uriOf(root), name: basename(root) }];
}
