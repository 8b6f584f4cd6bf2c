import { dirname } from "node:path";
import type { TextDocumentPositionParams } from "vscode-languageserver-protocol";
import type { ToolContext } from "../../tools/tool.ts";
import { languageOf } from "./languages.ts";
import { launchFor } from "./launch.ts";
import { lease } from "./pool.ts";
import type { Session } from "./session.ts";
import { locate, type Place, positionIn, readSource, type Source } from "./source.ts";
import { workspaceOf } from "./workspace.ts";

/** An open file, its server, and the call that asks about them. */
export interface Question {
  session: Session;
  source: Source;
  context: ToolContext;
}

/** Opens a file in its language server and has `answer` word the result. `check` can refuse it before any start. */
export async function askAbout(
  file: string,
  context: ToolContext,
  answer: (question: Question) => Promise<string>,
  check?: (source: Source) => unknown,
): Promise<string> {
  const path = await locate(file, context, "file");
  const language = languageOf(path);
  if (!language) throw new Error(`No language server handles ${path}. lsp_servers lists the extensions.`);
  check?.(await readSource(path));
  const root = workspaceOf(dirname(path), language, await context.project(), context.origin);
  const launch = await launchFor(language, root, context.origin);
  const { result, notes } = await lease(launch, path, context, async (session) => {
    // Read in its turn, since the calls before it may have taken a while.
    const source = await readSource(path);
    await session.open(source, context);
    return answer({ session, source, context });
  });
  return [result, ...notes].join("\n\n");
}

export function askAt(
  { file, line, character }: Place,
  context: ToolContext,
  answer: (question: Question, at: TextDocumentPositionParams) => Promise<string>,
): Promise<string> {
  const at = (source: Source): TextDocumentPositionParams => ({
    textDocument: { uri: source.uri },
    position: positionIn(source, line, character),
  });
  return askAbout(file, context, (question) => answer(question, at(question.source)), at);
}

export function request<Result>({ session, context }: Question, method: string, params: object): Promise<Result> {
  return session.connection.request(method, params, context);
}
