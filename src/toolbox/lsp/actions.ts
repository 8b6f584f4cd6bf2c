import type { CodeAction, Command, Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type Answer, type Paging, paragraphs } from "../answer.ts";
import { preview } from "./apply.ts";
import { RefusedError } from "./client.ts";
import { diagnose } from "./diagnostics.ts";
import { fileEditsOf } from "./edit.ts";
import { compare } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { type FileQuery, queryFile, request } from "./query.ts";
import { positionIn, type Source } from "./source.ts";
import { queryTarget } from "./target.ts";
import { quickFixes, REFACTOR_COMMAND, refactorEdit } from "./tsserver.ts";
import { wordAt } from "./words.ts";

interface Selection {
  symbol?: string;
  file?: string;
  startLine?: number;
  endLine?: number;
  startCharacter?: number;
  endCharacter?: number;
  startChar?: number;
  endChar?: number;
}

export function listActions(selection: Selection, context: ToolContext): Promise<Answer> {
  return withActions(selection, context, async (actions) => {
    if (actions.length === 0) return { text: "No code actions for this range." };
    const lines = actions.map((action, index) => `${index + 1}. ${labelOf(action)}`);
    const data = actions.map(({ title, kind, isPreferred }, index) => ({
      actionIndex: index + 1,
      title,
      kind,
      preferred: isPreferred || undefined,
    }));
    return { text: `${counted(actions.length, "code action")}:\n${lines.join("\n")}`, data: { actions: data } };
  });
}

export function resolveAction(
  args: Selection & Paging & { actionIndex: number },
  context: ToolContext,
): Promise<Answer> {
  return withActions(args, context, async (actions, query) => {
    let action = actions[args.actionIndex - 1];
    if (!action) {
      throw new Error(`There is no action ${args.actionIndex}: this range has ${counted(actions.length, "action")}`);
    }
    const provider = query.server.capabilities?.codeActionProvider;
    if (!action.edit && action.data !== undefined && typeof provider === "object" && provider.resolveProvider) {
      action = await request<CodeAction>(query, "codeAction/resolve", action);
    }
    const { command } = action;
    const files = fileEditsOf(action.edit ?? (command && (await editBy(command, query))), query);
    const notes = command && (action.edit || files.length === 0) ? [`Command, not run: ${command.command}`] : [];
    if (files.length === 0) return { text: `${labelOf(action)}\nIt has no edits to show.`, notes };
    const { text, data } = preview({ files }, query, args);
    return { text: paragraphs(labelOf(action), text), data: { title: action.title, ...data }, notes };
  });
}

function withActions(
  selection: Selection,
  context: ToolContext,
  answer: (actions: CodeAction[], query: FileQuery) => Promise<Answer>,
): Promise<Answer> {
  const { symbol, file, startLine } = selection;
  const ask = async (query: FileQuery, range: Range): Promise<Answer> => answer(await actionsFor(query, range), query);
  if (symbol !== undefined) {
    return queryTarget({ symbol, file, line: startLine }, context, (query, start) => {
      const name = wordAt(query.source, start)?.word ?? "";
      return ask(query, { start, end: { line: start.line, character: start.character + name.length } });
    });
  }
  if (file === undefined) throw new Error("Give symbol, or file and a range");
  const range = (source: Source): Range => rangeIn(source, selection);
  return queryFile(file, context, (query) => ask(query, range(query.source)), range);
}

function rangeIn(source: Source, selection: Selection): Range {
  const character = (side: "start" | "end"): number => {
    const [long, short] = [selection[`${side}Character`], selection[`${side}Char`]];
    const given = long ?? short;
    if (given === undefined) throw new Error(`${side}Character is required`);
    if (given !== (short ?? given)) throw new Error(`${side}Character and ${side}Char differ: give one of them`);
    return given;
  };
  const { startLine, endLine } = selection;
  if (startLine === undefined || endLine === undefined) throw new Error("Give symbol, or both startLine and endLine");
  const start = positionIn(source, startLine, character("start"));
  const end = positionIn(source, endLine, character("end"));
  if (compare(start, end) > 0) throw new Error("The range ends before it starts");
  return { start, end };
}

async function actionsFor(query: FileQuery, range: Range): Promise<CodeAction[]> {
  const { server, source, context } = query;
  // Servers offer quick fixes only for the diagnostics that they are handed.
  const diagnostics = (await diagnose(query)).filter(
    (each) => compare(each.range.start, range.end) <= 0 && compare(range.start, each.range.end) <= 0,
  );
  const isTsserver = server.launch.spec === TSSERVER;
  const offered = await request<(CodeAction | Command)[] | null>(query, "textDocument/codeAction", {
    textDocument: { uri: source.uri },
    range,
    context: { diagnostics: isTsserver ? [] : diagnostics },
  });
  const actions = (offered ?? []).map((each) => (isCommand(each) ? { title: each.title, command: each } : each));
  if (!isTsserver) return actions;
  // While its own check is pending, typescript-language-server ignores those diagnostics, so its fixes come and go.
  const fixes: CodeAction[] = [];
  for (const each of diagnostics) fixes.push(...(await quickFixes(server.client, source.path, each, context)));
  const distinct = new Map(fixes.map((fix) => [JSON.stringify(fix), fix]));
  return [...distinct.values(), ...actions.filter((action: CodeAction) => action.kind !== "quickfix")];
}

/** What a command would change. One that is not known to be harmless is never run. */
async function editBy(command: Command, query: FileQuery): Promise<WorkspaceEdit | undefined> {
  const { client, state, launch } = query.server;
  if (command.command === REFACTOR_COMMAND) return refactorEdit(client, command.arguments?.[0], query.context);
  if (!launch.spec.editCommands?.includes(command.command)) return undefined;
  state.proposedEdit = undefined;
  await request(query, "workspace/executeCommand", command).catch((error) => {
    // It fails because we decline to apply the edit that it proposes.
    if (!(error instanceof RefusedError && state.proposedEdit)) throw error;
  });
  return state.proposedEdit;
}

function isCommand(action: CodeAction | Command): action is Command {
  return typeof action.command === "string";
}

function labelOf({ title, kind, isPreferred }: CodeAction): string {
  return `${title}${kind ? ` [${kind}]` : ""}${isPreferred ? " (preferred)" : ""}`;
}
