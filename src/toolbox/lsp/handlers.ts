// All that the tools run, as one chunk.

export { outputOf } from "../answer.ts";
export { listActions, resolveAction } from "./actions.ts";
export { applyPreview } from "./apply.ts";
export { calls } from "./calls.ts";
export { configureLanguages } from "./configured.ts";
export { fileDiagnostics } from "./diagnostics.ts";
export { directoryDiagnostics } from "./directory.ts";
export { editSymbol } from "./edit-symbol.ts";
export { definition, hover, implementations, references } from "./navigate.ts";
export { prepareRename, rename } from "./rename.ts";
export { listServers } from "./servers.ts";
export { documentSymbols, findSymbol, workspaceSymbols } from "./symbols.ts";
