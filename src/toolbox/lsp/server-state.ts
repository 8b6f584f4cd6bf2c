import { isAbsolute, normalize } from "node:path";
import { ResponseError } from "vscode-jsonrpc/node";
import type {
  ApplyWorkspaceEditParams,
  ConfigurationParams,
  LogMessageParams,
  ProgressToken,
  PublishDiagnosticsParams,
  RegistrationParams,
  WorkspaceEdit,
} from "vscode-languageserver-protocol";
import { METHOD_NOT_FOUND } from "../../wire/errors.ts";
import type { LspClient } from "./client.ts";
import { workspaceFolders } from "./handshake.ts";
import type { LspLaunch } from "./launch.ts";
import { pathOf } from "./source.ts";

/** What a server has reported through its own requests and notifications. */
export interface ServerState {
  /** The methods that it has registered for. */
  registered: Set<string>;
  /** The absolute globs that it has asked to have watched. Whoever follows them takes them out. */
  globs: string[];
  /** Its work in progress, such as indexing. */
  working: Set<ProgressToken>;
  /** Its latest diagnostics, by path. */
  published: Map<string, PublishDiagnosticsParams>;
  /** The last edit that it asked for, and was refused. */
  proposedEdit?: WorkspaceEdit;
  /** False until the server has logged its `readyLog`, if it has one. */
  ready: boolean;
}

const LOG_ERROR = 1;

/** Answers the server's requests and takes note of its notifications. */
export function listen(client: LspClient, { spec, root, configuration }: LspLaunch): ServerState {
  const state: ServerState = {
    registered: new Set(),
    globs: [],
    working: new Set(),
    published: new Map(),
    ready: !spec.readyLog,
  };
  const { rpc } = client;
  rpc.onRequest("workspace/configuration", ({ items }: ConfigurationParams) =>
    items.map(({ section }) => sectionOf(configuration, section) ?? null),
  );
  rpc.onRequest("workspace/workspaceFolders", () => workspaceFolders(root));
  rpc.onRequest("workspace/applyEdit", ({ edit }: ApplyWorkspaceEditParams) => {
    state.proposedEdit = edit;
    return { applied: false, failureReason: "This client only shows edits" };
  });
  rpc.onRequest("client/registerCapability", ({ registrations }: RegistrationParams) => {
    for (const { method, registerOptions } of registrations) {
      state.registered.add(method);
      for (const { globPattern } of registerOptions?.watchers ?? []) {
        if (typeof globPattern === "string" && isAbsolute(globPattern)) state.globs.push(normalize(globPattern));
      }
    }
    client.changed();
  });
  rpc.onRequest("window/workDoneProgress/create", () => null);
  rpc.onRequest((method) =>
    /^(client\/unregisterCapability|window\/showMessageRequest|workspace\/\w+\/refresh)$/.test(method)
      ? null
      : new ResponseError(METHOD_NOT_FOUND, `Method not found: ${method}`),
  );

  rpc.onUnhandledProgress(({ token, value }) => {
    // Work without a title is pyright's check of the open files. It delays no answer, and pyright may never report its
    // end.
    if (value?.kind === "begin" && value.title) state.working.add(token);
    if (value?.kind === "end") state.working.delete(token);
    client.changed();
  });
  rpc.onNotification("textDocument/publishDiagnostics", (params: PublishDiagnosticsParams) => {
    state.published.set(pathOf(params.uri), params);
    client.changed();
  });
  rpc.onNotification("window/logMessage", ({ type, message }: LogMessageParams) => {
    if (type === LOG_ERROR) client.keepErrorOutput(`${message}\n`);
    if (spec.readyLog?.test(message)) state.ready = true;
    if (spec.fatalLog?.test(message)) client.fail("reported that its back end has exited");
    client.changed();
  });
  rpc.listen();
  return state;
}

/** A section such as `python.analysis` may be written as one key, or as one inside another. */
function sectionOf(settings: unknown, section: string | undefined): unknown {
  if (!section) return settings;
  const table = new Map(Object.entries(settings ?? {}));
  const [first = "", ...rest] = section.split(".");
  return table.get(section) ?? (table.has(first) ? sectionOf(table.get(first), rest.join(".")) : undefined);
}
