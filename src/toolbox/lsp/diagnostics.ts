import type { Diagnostic, FullDocumentDiagnosticReport } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import { seconds } from "../../time/wait.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, type Paging, paged, pageOf } from "../answer.ts";
import { RefusedError } from "./client.ts";
import { findingsAnswer, type Severity, severityOf, textOf, worstFirst } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { type FileQuery, queryFile, request } from "./query.ts";
import { checkFile } from "./tsserver.ts";
import { waitFor } from "./waiting.ts";

const PULL = "textDocument/diagnostic";
const PUBLISH_MS = 30_000;
const ROUND_TRIP_MS = 2000;

export function fileDiagnostics(
  args: Paging & { file: string; severity?: Severity },
  context: ToolContext,
): Promise<Answer> {
  return queryFile(args.file, context, async (query) => {
    const { source, server, show } = query;
    const all = worstFirst([[source.path, await diagnose(query)]]);
    const shown = all.filter((each) => !args.severity || severityOf(each) === args.severity);
    const checkedBy = server.client.name;
    const level = args.severity ? `${args.severity} ` : "";
    const otherLevels = all.length - shown.length || undefined;
    const where = `in ${show(source.path)}, checked by ${checkedBy}${otherLevels ? ` (${otherLevels} of other levels)` : ""}`;
    const { text, files } = findingsAnswer(pageOf(shown, args), show);
    const data = { total: shown.length, otherLevels, checkedBy, files };
    const notes = shallowNotes(source.path, checkedBy);
    if (shown.length === 0) return { text: `No ${level}diagnostics ${where}.`, data, notes };
    return paged(
      { text: `${counted(shown.length, `${level}diagnostic`)} ${where}:\n${text}`, data, notes },
      args,
      shown,
    );
  });
}

/** Says so where a check may have passed over the types, since a clean result would otherwise seem to cover them. */
export function shallowNotes(path: string, checker: string): string[] {
  if (checker === "pylsp")
    return ["pylsp reports only what its plugins find, and checks no types without one for that."];
  const isJavaScript = /\.([cm]?js|jsx)$/i.test(path) && /^(tsc|typescript)/.test(checker);
  return isJavaScript ? ["Types in JavaScript are checked only with checkJs, or a @ts-check comment in the file."] : [];
}

/** The diagnostics of the file as it is now. If the server did not check it, that is an error and not an empty list. */
export async function diagnose(query: FileQuery): Promise<Diagnostic[]> {
  const { client, launch } = query.server;
  const { notChecked } = launch.spec;
  const refuse = (reason: string): never => {
    const advice = `If build settings leave it out, give them under languageServers.${launch.language.id} in the config.`;
    throw new RefusedError(`${client.name} did not check ${query.show(query.source.path)}. ${advice}\n${reason}`);
  };
  const diagnostics = await diagnosticsOf(query).catch((error) => {
    if (error instanceof RefusedError && notChecked?.test(error.message)) refuse(error.message);
    throw error;
  });
  const reason = diagnostics.map(textOf).find((text) => notChecked?.test(text));
  return reason ? refuse(reason) : diagnostics;
}

async function diagnosticsOf(query: FileQuery): Promise<Diagnostic[]> {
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
    return (
      (await request<FullDocumentDiagnosticReport>(query, PULL, { textDocument: { uri: source.uri } })).items ?? []
    );
  }
  const diagnostics = published();
  if (diagnostics) return diagnostics;
  throw new Error(`${client.name} said nothing of ${source.path} in ${seconds(PUBLISH_MS)}, so it is not checked`);
}

/** A server need not publish again after a change that leaves the diagnostics the same, but does for a file just opened. */
async function reopen({ server, source, context }: FileQuery): Promise<void> {
  const { client, documents } = server;
  documents.close(source.path);
  // Many servers publish an empty list when a file is closed. They answer in order, so once they have refused this
  // unknown request, that list has arrived.
  await waitFor(client.rpc.sendRequest("$/roundTrip", {}), client.name, context, ROUND_TRIP_MS);
  await server.open(source, context);
  server.freshDiagnostics.add(source.path);
}
