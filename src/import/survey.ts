import { accessSync, constants, existsSync } from "node:fs";
import { globMatcher } from "../config/glob.ts";
import { type JsonNode, LocatedError, plainValue, remarkAt } from "../config/jsonc.ts";
import { FACADE } from "../config/names.ts";
import type { Origin } from "../config/origin.ts";
import { editedText, readDocument, readOrEmpty, type Values } from "./files/document.ts";
import type { StateReader } from "./files/sqlite.ts";
import { gatewayKind, newGatewayEntry } from "./gateway-entry.ts";
import { numbered } from "./names.ts";
import { isOmpInUse, ompFiles } from "./omp/settings.ts";
import type { OwnConfig } from "./own-config.ts";
import { type Approval, keepAll, keepIf, keepNamed, type Rule, type RulePlace } from "./rules/rule.ts";
import {
  entriesOf,
  fileProblem,
  isSameFile,
  isUserLevel,
  projectEntries,
  projectOf,
  type Source,
  sectionOf,
} from "./sources.ts";
import { CannotMoveError } from "./template.ts";
import { type Translation, translate } from "./translate.ts";

export interface Context {
  origin: Origin;
  config: OwnConfig;
  projects: string[];
  /** Move servers that project or managed settings approve, although they will then be asked about. */
  dropsApprovals: boolean;
  /** Without it, the switches in the hosts' windows are not looked at. */
  readState?: StateReader | undefined;
  /** The hosts in which, by the user's word, nothing is switched off that cannot be read. */
  assumedOn?: string[] | undefined;
}

/** What can be done with the servers in one host's file. */
export interface Survey extends Source {
  section: string[];
  /** The entry that runs the gateway on our config already. */
  gateway: { name: string; entry: Values } | undefined;
  /** The name of that entry, or of the one that would be added. */
  gatewayName: string;
  /** The hosts whose servers it loads too. */
  loads: string[];
  /** Where the gateway's read-only tools are to be allowed. */
  allows: RulePlace[];
  candidates: Candidate[];
  stays: Stay[];
  inProjects: JsonNode[];
  /** Why the switches in the host's window cannot be read. The user must then say which servers may move. */
  unseen?: string;
}

export interface Candidate extends Translation {
  node: JsonNode;
  approvals: Approval[];
  /** An approval is lost, by `--drop-approvals`. */
  losesApproval?: boolean;
}

export interface Stay {
  name: string;
  /** `file:line: cause` */
  reason: string;
}

export function surveySource(source: Source, context: Context): Survey {
  const { host, document } = source;
  const section = sectionOf(host, document.root);
  const nodes = entriesOf(host, document.root);
  const isGateway = (node: JsonNode): boolean =>
    attempt(node, () => gatewayKind(node, host, context.config, context.origin)) === "ours";
  const own = nodes.find((node) => node.key === FACADE && isGateway(node)) ?? nodes.find(isGateway);
  const gateway = own && { name: own.key, entry: plainValue(own) as Values };
  const loads = isUserLevel(source, context.origin) ? (host.loads?.(document.file, context.origin) ?? []) : [];
  const gatewayName = own?.key ?? freeGatewayName(nodes);
  const survey: Survey = {
    ...source,
    section,
    gateway,
    gatewayName,
    loads,
    allows: [],
    candidates: [],
    stays: [],
    inProjects: [],
  };
  if (!source.isChosen) return survey;

  let rules: Rule[];
  try {
    survey.inProjects = projectEntries(source, context.projects);
    const elsewhere = layeredEntries(survey, context.origin);
    if (!own) survey.gatewayName = freeGatewayName([...nodes, ...elsewhere], isHiddenInOmp(source, context.origin));
    rules = [...commonRules(survey, own, elsewhere, context), ...hostRules(source, context)];
    if (nodes.some((node) => node !== own)) rules.push(...switchRules(survey, context));
    survey.allows = host.allows?.(document.root, context.origin) ?? [];
  } catch (error) {
    const cause = error instanceof CannotMoveError ? remarkAt(document.root, error.message) : fileProblem(error);
    rules = [() => ({ effect: "keep", where: `${cause} (no server is moved until this is corrected)` })];
  }
  for (const node of nodes.filter((each) => each !== own)) {
    const result = attempt(node, () => candidateOf(node, source, rules, context));
    if (typeof result === "string") survey.stays.push({ name: node.key, reason: result });
    else survey.candidates.push(result);
  }
  return survey;
}

/** The server with the host's rules carried over, or else the reason why it must stay. */
function candidateOf(node: JsonNode, { host }: Source, rules: Rule[], context: Context): Candidate | string {
  if (gatewayKind(node, host, context.config, context.origin)) throw new CannotMoveError("it runs mcp-facade itself");
  const candidate: Candidate = { ...translate(node, host, context.origin.env), node, approvals: [] };
  const { entry } = candidate;
  for (const verdict of rules.flatMap((rule) => rule(node) ?? [])) {
    if (verdict.effect === "keep") return verdict.where;
    if (verdict.effect === "rewrite") candidate.approvals.push(verdict.approval);
    else if (verdict.effect === "switch") {
      if (verdict.isOn) delete entry.disabled;
      else entry.disabled = true;
    } else if (verdict.effect === "only") {
      entry.allow = verdict.tools.filter(globMatcher(entry.allow ?? ["*"]));
    } else if (verdict.effect === "approve") {
      if (!context.dropsApprovals) return `${verdict.where}, and would stop matching (see --drop-approvals)`;
      candidate.losesApproval = true;
    } else if (verdict.effect === "ask" && !host.canAsk) {
      return `${verdict.where}, and the gateway cannot ask through ${host.title}`;
    } else {
      const key = verdict.effect === "ask" ? "confirm" : "deny";
      entry[key] = [...new Set([...(entry[key] ?? []), verdict.tools])];
    }
  }
  return candidate;
}

/** The rules that hold for every host. It throws if the file cannot be rewritten. */
function commonRules(
  survey: Survey,
  own: JsonNode | undefined,
  elsewhere: JsonNode[],
  { config, origin }: Context,
): Rule[] {
  const { host, document, section, gateway, gatewayName: name } = survey;
  const nodes = entriesOf(host, document.root);
  if (nodes.length === 0) return [];
  if (isSameFile(document.file, config.file)) throw new CannotMoveError("this file is the gateway's config as well");
  accessSync(document.file, constants.W_OK);
  editedText(document, section, [{ name, value: gateway?.entry ?? newGatewayEntry(host, config.file, origin) }]);

  const isServer = (node: JsonNode): boolean =>
    !["ours", "other"].includes(attempt(node, () => gatewayKind(node, host, config, origin)) ?? "");
  const isOff = gateway?.entry.disabled === true || gateway?.entry.enabled === false;
  return [
    ...(own && isOff ? [keepAll(own, "the gateway's entry is disabled")] : []),
    ...[...nodes, ...elsewhere]
      .filter((node) => node.key === (own?.key ?? FACADE) && isServer(node))
      .map((node) => keepAll(node, `this entry has the name "${node.key}", which the gateway needs`)),
    ...elsewhere.map((node) =>
      keepNamed(node, node.key, "this entry has its name, and one of the two hides the other"),
    ),
    ...(host.id === "claude-code" ? config.envFrom : []).map((from) =>
      keepIf(from, '"envFrom" reads its variables', ({ key }) => from.text === `claude:${key}`),
    ),
  ];
}

/** The entries in the host's other files that it reads together with this one. */
function layeredEntries({ host, document, inProjects }: Survey, origin: Origin): JsonNode[] {
  const isLayer = host.mergesFiles || projectOf(host, document.file, origin) !== undefined;
  const layers = host.files(origin).filter((file) => isLayer && existsSync(file) && !isSameFile(file, document.file));
  return [...inProjects, ...layers.flatMap((file) => entriesOf(host, readDocument(file).root))];
}

/** Of two entries with one name, a host starts one. */
function freeGatewayName(others: JsonNode[], isFirstTaken = false): string {
  return numbered(FACADE, (name) => (isFirstTaken && name === FACADE) || others.some(({ key }) => key === name));
}

/** omp reads the other hosts' project files too, and prefers the entry in its own file. */
function isHiddenInOmp({ host, document }: Source, origin: Origin): boolean {
  return projectOf(host, document.file, origin) !== undefined && ompFiles(origin).some(isOmpInUse);
}

/** The rules beside the host's default file also apply to a file that was named with --from. */
function hostRules({ host, document }: Source, { projects, origin }: Context): Rule[] {
  const files = host.files(origin);
  const others = files.some((file) => isSameFile(file, document.file)) ? [] : files;
  const documents = [document, ...others.map((file) => readOrEmpty(file))];
  return documents.flatMap(({ root }) => host.rules?.(root, projects, origin) ?? []);
}

/** The switches in the host's window. Where they cannot be read, it notes why in the survey. */
function switchRules(survey: Survey, { origin, readState, assumedOn }: Context): Rule[] {
  const { host, document, gatewayName } = survey;
  if (!host.switches || !readState) return [];
  const onUnknown = (cause: string): void => {
    if (!assumedOn?.includes(host.id)) survey.unseen ??= cause;
  };
  const isProjects = projectOf(host, document.file, origin) !== undefined;
  const switches = host.switches({ file: document.file, isProjects, origin, readState, onUnknown });
  const place = switches.whereOff(gatewayName);
  if (place) return [() => ({ effect: "keep", where: `${place}: the gateway is switched off here` })];
  return [({ key }) => switches.verdicts(key)];
}

/** What `work` returns, or else the reason why this entry must stay. */
function attempt<Result>(node: JsonNode, work: () => Result): Result | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof LocatedError) return remarkAt(node, error.reason);
    if (error instanceof CannotMoveError) return remarkAt(node, error.message);
    throw error;
  }
}
