import { dirname } from "node:path";
import type { TextDocumentPositionParams } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import type { LanguageServer } from "./language-server.ts";
import { languageOf } from "./languages.ts";
import { launchFor } from "./launch.ts";
import { lease } from "./pool.ts";
import { locate, type Place, positionIn, readSource, type Source } from "./source.ts";
import { workspaceOf } from "./workspace.ts";

/** An open file, its server, and the call that asks about them. */
export interface FileQuery {
  server: LanguageServer;
  source: Source;
  context: ToolContext;
}

/** Opens a file in its language server and has `answer` write the result. `check` can throw before a server starts. */
export async function queryFile(
  file: string,
  context: ToolContext,
  answer: (query: FileQuery) => Promise<string>,
  check?: (source: Source) => unknown,
): Promise<string> {
  const path = await locate(file, context, "file");
  const language = languageOf(path);
  if (!language) throw new Error(`No language server handles ${path}. lsp_servers lists the extensions.`);
  check?.(await readSource(path));
  const root = workspaceOf(dirname(path), language, await context.project(), context.origin);
  const launch = await launchFor(language, root, context.origin);
  const { result, notes } = await lease(launch, path, context, async (server) => {
    // The file is read again, since the calls before it may have taken a while.
    const source = await readSource(path);
    await server.open(source, context);
    return answer({ server, source, context });
  });
  return [result, ...notes].join("\n\n");
}

export function queryPosition(
  { file, line, character }: Place,
  context: ToolContext,
  answer: (query: FileQuery, at: TextDocumentPositionParams) => Promise<string>,
): Promise<string> {
  const at = (source: Source): TextDocumentPositionParams => ({
    textDocument: { uri: source.uri },
    position: positionIn(source, line, character),
  });
  return queryFile(file, context, (query) => answer(query, at(query.source)), at);
}

export function request<Result>({ server, context }: FileQuery, method: string, params: object): Promise<Result> {
  return server.client.request(method, params, context);
}
