import type { CodeAction, Command, Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { RefusedError } from "./client.ts";
import { diagnose } from "./diagnostics.ts";
import { compare, editText, listOf } from "./format.ts";
import { TSSERVER } from "./languages.ts";
import { type FileQuery, queryFile, request } from "./query.ts";
import { positionIn, type Source } from "./source.ts";
import { quickFixes, REFACTOR_COMMAND, refactorEdit } from "./tsserver.ts";

interface Selection {
  file: string;
  startLine: number;
  endLine: number;
  startCharacter?: number;
  endCharacter?: number;
  startChar?: number;
  endChar?: number;
}

export function listActions(selection: Selection, context: ToolContext): Promise<string> {
  return withActions(selection, context, async (actions) => {
    if (actions.length === 0) return "No code actions for this range.";
    const lines = actions.map((action, index) => `${index + 1}. ${labelOf(action)}`);
    return `${counted(actions.length, "code action")}:\n${listOf(lines)}`;
  });
}

export function resolveAction(args: Selection & { actionIndex: number }, context: ToolContext): Promise<string> {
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
    const edits = editText(action.edit ?? (command && (await editBy(command, query))));
    const runs = command && (action.edit || !edits) && `Command, not run: ${command.command}`;
    return [labelOf(action), edits ?? "It has no edits to show.", runs].filter(Boolean).join("\n");
  });
}

function withActions(
  selection: Selection,
  context: ToolContext,
  answer: (actions: CodeAction[], query: FileQuery) => Promise<string>,
): Promise<string> {
  const range = (source: Source): Range => rangeIn(source, selection);
  const ask = async (query: FileQuery): Promise<string> => answer(await actionsFor(query, range(query.source)), query);
  return queryFile(selection.file, context, ask, range);
}

function rangeIn(source: Source, selection: Selection): Range {
  const character = (side: "start" | "end"): number => {
    const [long, short] = [selection[`${side}Character`], selection[`${side}Char`]];
    const given = long ?? short;
    if (given === undefined) throw new Error(`${side}Character is required`);
    if (given !== (short ?? given)) throw new Error(`${side}Character and ${side}Char differ: give one of them`);
    return given;
  };
  const start = positionIn(source, selection.startLine, character("start"));
  const end = positionIn(source, selection.endLine, character("end"));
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
