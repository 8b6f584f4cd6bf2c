import type { Diagnostic, FullDocumentDiagnosticReport } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { diagnosticLines, listOf, type Severity, severityOf } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { type FileQuery, queryFile, request } from "./query.ts";
import { checkFile } from "./tsserver.ts";
import { waitFor } from "./waiting.ts";

const PULL = "textDocument/diagnostic";
const PUBLISH_MS = 30_000;
const ROUND_TRIP_MS = 2000;

export function fileDiagnostics(args: { file: string; severity?: Severity }, context: ToolContext): Promise<string> {
  return queryFile(args.file, context, async (query) => {
    const all = await diagnose(query);
    const shown = all.filter((each) => !args.severity || severityOf(each) === args.severity);
    const where = `in ${query.source.path}, checked by ${query.server.client.name}`;
    const level = args.severity ? `${args.severity} ` : "";
    const others = all.length > shown.length ? ` (${all.length - shown.length} of other levels)` : "";
    if (shown.length === 0) return `No ${level}diagnostics ${where}${others}.`;
    return `${counted(shown.length, `${level}diagnostic`)} ${where}${others}:\n${listOf(diagnosticLines(shown))}`;
  });
}

/** The diagnostics of the file as it is now. If the server sends none, that is an error and not an empty list. */
export async function diagnose(query: FileQuery): Promise<Diagnostic[]> {
  const { server, source, context } = query;
  const { client, state, documents } = server;
  if (server.launch.spec === TSSERVER) return checkFile(client, source.path, context);

  const canPull = (): boolean => Boolean(server.capabilities?.diagnosticProvider) || state.registered.has(PULL);
  const published = (): Diagnostic[] | undefined => {
    const report = state.published.get(source.path);
    const version = documents.versionOf(source.path);
    return (report?.version ?? version) === version ? report?.diagnostics : undefined;
  };
  if (!canPull() && !server.freshDiagnostics.has(source.path)) await reopen(query);
  await client.until(() => canPull() || !!published(), `${client.name}'s diagnostics`, context, PUBLISH_MS);
  if (canPull()) {
    return (await request<FullDocumentDiagnosticReport>(query, PULL, { textDocument: { uri: source.uri } })).items;
  }
  const diagnostics = published();
  if (diagnostics) return diagnostics;
  throw new Error(`${client.name} said nothing of ${source.path} in ${seconds(PUBLISH_MS)}, so it is not checked`);
}

/** A server need not publish again after a change that leaves the diagnostics the same, but does for a file just opened. */
async function reopen({ server, source, context }: FileQuery): Promise<void> {
  const { client, documents } = server;
  documents.close(source.path);
  // Closing makes many servers publish an empty list. The refusal of an unknown request shows that this has passed.
  await waitFor(client.rpc.sendRequest("$/roundTrip", {}), client.name, context, ROUND_TRIP_MS);
  await server.open(source, context);
  server.freshDiagnostics.add(source.path);
}
