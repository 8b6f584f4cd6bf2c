import type { CodeAction, Command, Range, WorkspaceEdit } from "vscode-languageserver-protocol";
import { counted } from "../../text/count.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { askAbout, type Question, request } from "./ask.ts";
import { Refusal } from "./connection.ts";
import { diagnose } from "./diagnostics.ts";
import { compare, editText, listOf } from "./format.ts";
import { TSSERVER } from "./languages.ts";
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
  return withActions(args, context, async (actions, question) => {
    let action = actions[args.actionIndex - 1];
    if (!action) {
      throw new Error(`There is no action ${args.actionIndex}: this range has ${counted(actions.length, "action")}`);
    }
    const provider = question.session.capabilities?.codeActionProvider;
    if (!action.edit && action.data !== undefined && typeof provider === "object" && provider.resolveProvider) {
      action = await request<CodeAction>(question, "codeAction/resolve", action);
    }
    const { command } = action;
    const edits = editText(action.edit ?? (command && (await editBy(command, question))));
    const runs = command && (action.edit || !edits) && `Command, not run: ${command.command}`;
    return [labelOf(action), edits ?? "It has no edits to show.", runs].filter(Boolean).join("\n");
  });
}

function withActions(
  selection: Selection,
  context: ToolContext,
  answer: (actions: CodeAction[], question: Question) => Promise<string>,
): Promise<string> {
  const range = (source: Source): Range => rangeIn(source, selection);
  const ask = async (question: Question): Promise<string> =>
    answer(await actionsFor(question, range(question.source)), question);
  return askAbout(selection.file, context, ask, range);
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

async function actionsFor(question: Question, range: Range): Promise<CodeAction[]> {
  const { session, source, context } = question;
  // Servers offer quick fixes only for the diagnostics that they are handed.
  const diagnostics = (await diagnose(question)).filter(
    (each) => compare(each.range.start, range.end) <= 0 && compare(range.start, each.range.end) <= 0,
  );
  const isTsserver = session.launch.server === TSSERVER;
  const offered = await request<(CodeAction | Command)[] | null>(question, "textDocument/codeAction", {
    textDocument: { uri: source.uri },
    range,
    context: { diagnostics: isTsserver ? [] : diagnostics },
  });
  const actions = (offered ?? []).map((each) => (isCommand(each) ? { title: each.title, command: each } : each));
  if (!isTsserver) return actions;
  // While its own check is pending, typescript-language-server ignores those diagnostics, so its fixes come and go.
  const fixes: CodeAction[] = [];
  for (const each of diagnostics) fixes.push(...(await quickFixes(session.connection, source.path, each, context)));
  const distinct = new Map(fixes.map((fix) => [JSON.stringify(fix), fix]));
  return [...distinct.values(), ...actions.filter((action: CodeAction) => action.kind !== "quickfix")];
}

/** What a command would change. One that is not known to be harmless is never run. */
async function editBy(command: Command, question: Question): Promise<WorkspaceEdit | undefined> {
  const { connection, inbox, launch } = question.session;
  if (command.command === REFACTOR_COMMAND) return refactorEdit(connection, command.arguments?.[0], question.context);
  if (!launch.server.editCommands?.includes(command.command)) return undefined;
  inbox.proposed = undefined;
  await request(question, "workspace/executeCommand", command).catch((error) => {
    // It fails because we decline to apply the edit that it proposes.
    if (!(error instanceof Refusal && inbox.proposed)) throw error;
  });
  return inbox.proposed;
}

function isCommand(action: CodeAction | Command): action is Command {
  return typeof action.command === "string";
}

function labelOf({ title, kind, isPreferred }: CodeAction): string {
  return `${title}${kind ? ` [${kind}]` : ""}${isPreferred ? " (preferred)" : ""}`;
}
