import { dirname } from "node:path";
import type { Position, TextDocumentPositionParams } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, pathShower, type ShowPath, withNotes } from "../answer.ts";
import { languageOf } from "./configured.ts";
import type { LanguageServer } from "./language-server.ts";
import { launchFor } from "./launch.ts";
import { lease, type WithNotes } from "./pool.ts";
import { locate, readSource, type Source } from "./source.ts";
import { workspaceOf } from "./workspace.ts";

/** An open file, its server, and the call that asks about them. */
export interface FileQuery {
  server: LanguageServer;
  source: Source;
  context: ToolContext;
  show: ShowPath;
}

/** Opens a file in its language server and runs `work`. `check` can throw before a server starts. */
export async function withFile<Result>(
  path: string,
  context: ToolContext,
  work: (query: FileQuery) => Promise<Result>,
  check?: (source: Source) => unknown,
): Promise<WithNotes<Result>> {
  const language = languageOf(path, context);
  if (!language) throw new Error(`No language server handles ${path}. lsp_servers lists the extensions.`);
  check?.(readSource(path));
  const root = workspaceOf(dirname(path), language, await context.project(), context.origin);
  const launch = await launchFor(language, root, context);
  const show = await pathShower(context);
  return lease(launch, path, context, async (server) => {
    // The file is read again, since the calls before it may have taken a while.
    const source = readSource(path);
    await server.open(source, context);
    return work({ server, source, context, show });
  });
}

/** Has `answer` write the result for a file that a user named. */
export async function queryFile(
  file: string,
  context: ToolContext,
  answer: (query: FileQuery) => Promise<Answer>,
  check?: (source: Source) => unknown,
): Promise<Answer> {
  const { result, notes } = await withFile(await locate(file, context, "file"), context, answer, check);
  return withNotes(result, notes);
}

/** Opens another file in the same server. */
export async function alsoOpen(query: FileQuery, source: Source): Promise<FileQuery> {
  await query.server.open(source, query.context);
  return { ...query, source };
}

/** Whether the query's server is one for this file. */
export function serves({ server, context }: FileQuery, path: string): boolean {
  return languageOf(path, context) === server.launch.language;
}

export function at({ source }: FileQuery, position: Position): TextDocumentPositionParams {
  return { textDocument: { uri: source.uri }, position };
}

export function request<Result>({ server, context }: FileQuery, method: string, params: object): Promise<Result> {
  return server.client.request(method, params, context);
}
