import type { Diagnostic, FullDocumentDiagnosticReport } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { askAbout, type Question, request } from "./ask.ts";
import { diagnosticLines, listOf, type Severity, severityOf } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { checkFile } from "./tsserver.ts";
import { waitFor } from "./waiting.ts";

const PULL = "textDocument/diagnostic";
const PUBLISH_MS = 30_000;
const ROUND_TRIP_MS = 2000;

export function fileDiagnostics(args: { file: string; severity?: Severity }, context: ToolContext): Promise<string> {
  return askAbout(args.file, context, async (question) => {
    const all = await diagnose(question);
    const shown = all.filter((each) => !args.severity || severityOf(each) === args.severity);
    const where = `in ${question.source.path}, checked by ${question.session.connection.name}`;
    const level = args.severity ? `${args.severity} ` : "";
    const others = all.length > shown.length ? ` (${all.length - shown.length} of other levels)` : "";
    if (shown.length === 0) return `No ${level}diagnostics ${where}${others}.`;
    return `${counted(shown.length, `${level}diagnostic`)} ${where}${others}:\n${listOf(diagnosticLines(shown))}`;
  });
}

/** The server's verdict on the file as it is now. Silence is an error, never an empty list. */
export async function diagnose(question: Question): Promise<Diagnostic[]> {
  const { session, source, context } = question;
  const { connection, inbox, documents } = session;
  if (session.launch.server === TSSERVER) return checkFile(connection, source.path, context);

  const canPull = (): boolean => Boolean(session.capabilities?.diagnosticProvider) || inbox.registered.has(PULL);
  const published = (): Diagnostic[] | undefined => {
    const report = inbox.published.get(source.path);
    const version = documents.versionOf(source.path);
    return (report?.version ?? version) === version ? report?.diagnostics : undefined;
  };
  if (!canPull() && !session.current.has(source.path)) await reopen(question);
  await connection.until(() => canPull() || !!published(), `${connection.name}'s diagnostics`, context, PUBLISH_MS);
  if (canPull()) {
    return (await request<FullDocumentDiagnosticReport>(question, PULL, { textDocument: { uri: source.uri } })).items;
  }
  const diagnostics = published();
  if (diagnostics) return diagnostics;
  throw new Error(`${connection.name} said nothing of ${source.path} in ${seconds(PUBLISH_MS)}, so it is not checked`);
}

/** A server need not publish again after a change that leaves its verdict the same, but does for a file just opened. */
async function reopen({ session, source, context }: Question): Promise<void> {
  const { connection, documents } = session;
  documents.close(source.path);
  // Closing makes many servers publish an empty list. The refusal of an unknown request shows that this has passed.
  await waitFor(connection.rpc.sendRequest("$/roundTrip", {}), connection.name, context, ROUND_TRIP_MS);
  await session.open(source, context);
  session.current.add(source.path);
}
