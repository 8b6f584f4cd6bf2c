import { type JsonNode, type Place, remarkAt } from "../../config/jsonc.ts";
import { childrenAt } from "../files/document.ts";

/** What a host's settings say about one server. */
export type Verdict =
  /** To be carried over, for the tools that match a glob. */
  | { effect: "deny" | "ask"; tools: string; where: string }
  /** Only the tools of these names are switched on. */
  | { effect: "only"; tools: string[] }
  /** The host's rule is to be written again, for the names that the tools have behind the gateway. */
  | { effect: "rewrite"; approval: Approval }
  /** Its tools run without a question, by a rule that cannot be rewritten. */
  | { effect: "approve"; where: string }
  /** The server is switched on or off outside its entry. */
  | { effect: "switch"; isOn: boolean }
  /** The setting would stop working if the server were moved. */
  | { effect: "keep"; where: string };

/** `entry` is the server's entry in the host's file. */
export type Rule = (entry: JsonNode) => Verdict | Verdict[] | undefined;

/** Where and how a host writes its rules for single tools. */
export interface RulePlace {
  /** Absent if they are in the server's own entry. */
  file?: string;
  path: string[];
  spell(server: string, tool: string): string;
  /** With this, a rule is a key that has this value. Without, it is an item of a list. */
  value?: unknown;
}

/** A host's rule that some tools of a server run unasked, or are asked about. */
export interface Approval {
  effect: "allow" | "ask";
  /** A glob. */
  tools: string;
  /** The tools that have a rule of their own. */
  except?: string[];
  place: RulePlace;
  /** The rule in that place that the new ones replace. */
  old?: string | undefined;
}

export function placeOf(file: string, path: string[], naming: ToolNaming, value?: unknown): RulePlace {
  const { start, separator, end = "" } = naming;
  return { file, path, value, spell: (server, tool) => start + server + separator + tool + end };
}

export const ALLOW_LIST = "only listed servers may run, and the gateway would get around this list";

export function keepIf(place: Place, reason: string, applies: (entry: JsonNode) => boolean): Rule {
  return (entry) => (applies(entry) ? { effect: "keep", where: remarkAt(place, reason) } : undefined);
}

export function keepAll(place: Place, reason: string): Rule {
  return keepIf(place, reason, () => true);
}

export function keepNamed(place: Place, name: string, reason: string): Rule {
  return keepIf(place, reason, ({ key }) => key.toLowerCase() === name.trim().toLowerCase());
}

/** How a host names a tool: `${start}${server}${separator}${tool}${end}`. */
export interface ToolNaming {
  start: string;
  separator: string;
  end?: string;
  /** An allow rule may have `*` for the server. */
  hasAnyServer?: boolean;
}

export interface Permission {
  place: Place;
  effect: "deny" | "ask" | "allow";
  /** A tool's full name or a server's, with `*` for any text. */
  pattern: string;
  naming: ToolNaming;
  /** From managed, project or agent settings, which hold only in some places and are not the user's to replace. */
  isShared: boolean;
  /** Where the rule can be written again, if it can. */
  rewrite?: RulePlace | undefined;
}

/** The rules in `permissions.deny`, `.ask` and `.allow`. `isUsers` says that the file is nobody else's, and may be edited. */
export function listedPermissions(
  settings: JsonNode,
  naming: ToolNaming,
  isShared: boolean,
  isUsers = !isShared,
): Rule[] {
  return (["deny", "ask", "allow"] as const).flatMap((effect) =>
    childrenAt(settings, "permissions", effect).map((place) => {
      const rewrite = isUsers ? placeOf(settings.file, ["permissions", effect], naming) : undefined;
      return permissionRule({ place, effect, pattern: place.text, naming, isShared, rewrite });
    }),
  );
}

export function permissionRule({ place, effect, pattern: written, naming, isShared, rewrite }: Permission): Rule {
  const { start, separator, end } = naming;
  const pattern = end && written.endsWith(end) ? written.slice(0, -end.length) : written;
  const keep = (reason: string): Verdict => ({ effect: "keep", where: remarkAt(place, reason) });
  // Each rule is tested against each server, and most plainly start with another's name.
  const initials = (pattern.startsWith(start) && /^[a-z\d-]*/i.exec(pattern.slice(start.length))?.[0]) || "";
  return ({ key }) => {
    if (!key.startsWith(initials)) return undefined;
    const servers = [key, hostSpelling(key)].map((name) => start + name);
    const prefix = servers.map((server) => server + separator).find((each) => pattern.startsWith(each));
    const tools = start && servers.includes(pattern) ? "*" : prefix && pattern.slice(prefix.length);
    if (!tools) {
      const anyServer = `${start}*${separator}`;
      if (effect === "allow" && rewrite && naming.hasAnyServer && pattern.startsWith(anyServer))
        return { effect: "rewrite", approval: { effect, tools: pattern.slice(anyServer.length), place: rewrite } };
      const [head = "", ...tail] = pattern.split(/[*?]/);
      const mayMatch = tail.length > 0 && servers.some((server) => (server + separator).startsWith(head));
      // A question about every tool of every server is asked about the gateway's too.
      const coversGateway = start.startsWith(head) && tail.every((rest) => rest === "" || rest === separator);
      if (!mayMatch || effect === "allow" || (effect === "ask" && coversGateway)) return undefined;
      return keep(`this ${effect} rule has a wildcard that may match it`);
    }
    const rewritten: Verdict[] =
      rewrite && effect !== "deny"
        ? [{ effect: "rewrite", approval: { effect, tools, place: rewrite, old: written } }]
        : [];
    if (effect === "allow")
      return rewrite ? rewritten : { effect: "approve", where: remarkAt(place, "this rule approves its tools") };
    if (isShared) return keep(`this ${effect} rule names it, and would stop matching`);
    if (effect === "deny" && tools === "*") return keep("this rule denies the whole server");
    if (tools.includes("(")) return keep(`this ${effect} rule depends on a call's arguments`);
    return [{ effect, tools, where: remarkAt(place, `this is a rule to ${effect}`) }, ...rewritten];
  };
}

/** A server's or tool's name as hosts show it to the model, and so as their rules have it. */
export function hostSpelling(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}
