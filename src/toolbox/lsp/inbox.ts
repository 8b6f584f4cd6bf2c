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
import type { Connection } from "./connection.ts";
import { workspaceFolders } from "./handshake.ts";
import type { Launch } from "./launch.ts";
import { pathOf } from "./source.ts";

/** What a server has said unasked. */
export interface Inbox {
  /** The methods that it has registered for. */
  registered: Set<string>;
  /** Its work in progress, such as indexing. */
  working: Set<ProgressToken>;
  /** Its latest diagnostics, by path. */
  published: Map<string, PublishDiagnosticsParams>;
  /** The last edit that it asked for, and was refused. */
  proposed: WorkspaceEdit | undefined;
  /** False until the log line that the server's entry names, if any. */
  ready: boolean;
}

const LOG_ERROR = 1;

/** Answers the server's requests and takes note of its notifications. */
export function listen(connection: Connection, { server, root, configuration }: Launch): Inbox {
  const inbox: Inbox = {
    registered: new Set(),
    working: new Set(),
    published: new Map(),
    proposed: undefined,
    ready: !server.readyLog,
  };
  const { rpc } = connection;
  const noting =
    <Params>(note: (params: Params) => unknown) =>
    (params: Params): void => {
      note(params);
      connection.changed();
    };

  rpc.onRequest("workspace/configuration", ({ items }: ConfigurationParams) =>
    items.map(({ section }) => configuration[section ?? ""] ?? null),
  );
  rpc.onRequest("workspace/workspaceFolders", () => workspaceFolders(root));
  rpc.onRequest("workspace/applyEdit", ({ edit }: ApplyWorkspaceEditParams) => {
    inbox.proposed = edit;
    return { applied: false, failureReason: "This client only shows edits" };
  });
  rpc.onRequest(
    "client/registerCapability",
    noting(({ registrations }: RegistrationParams) => registrations.map(({ method }) => inbox.registered.add(method))),
  );
  rpc.onRequest("window/workDoneProgress/create", () => null);
  rpc.onRequest((method) =>
    /^(client\/unregisterCapability|window\/showMessageRequest|workspace\/\w+\/refresh)$/.test(method)
      ? null
      : new ResponseError(METHOD_NOT_FOUND, `Method not found: ${method}`),
  );

  rpc.onUnhandledProgress(
    noting(({ token, value }) => {
      if (value?.kind === "begin") inbox.working.add(token);
      if (value?.kind === "end") inbox.working.delete(token);
    }),
  );
  rpc.onNotification(
    "textDocument/publishDiagnostics",
    noting((params: PublishDiagnosticsParams) => inbox.published.set(pathOf(params.uri), params)),
  );
  rpc.onNotification(
    "window/logMessage",
    noting(({ type, message }: LogMessageParams) => {
      if (type === LOG_ERROR) connection.remember(`${message}\n`);
      if (server.readyLog?.test(message)) inbox.ready = true;
      if (server.fatalLog?.test(message)) connection.fail("lost its engine");
    }),
  );
  rpc.listen();
  return inbox;
}
