import { type JsonNode, type Place, remarkAt } from "../../config/jsonc.ts";
import { childrenAt } from "../files/document.ts";

/** What a host's settings say about one server. */
export type Verdict =
  /** To be carried over, for the tools that match a glob. */
  | { effect: "deny" | "ask"; tools: string; where: string }
  /** Its tools run without a question. That is never carried over, since one `call` tool stands for every server. */
  | { effect: "approve"; isShared: boolean; where: string }
  /** The setting would stop working if the server were moved. */
  | { effect: "keep"; where: string };

/** `entry` is the server's entry in the host's file. */
export type Rule = (entry: JsonNode) => Verdict | undefined;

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

/** How a host names a tool: `${start}${server}${separator}${tool}`. */
export interface ToolNaming {
  start: string;
  separator: string;
}

export interface Permission {
  place: Place;
  effect: "deny" | "ask" | "allow";
  /** A tool's full name or a server's, with `*` for any text. */
  pattern: string;
  naming: ToolNaming;
  /** From managed, project or agent settings, which hold only in some places and are not the user's to replace. */
  isShared: boolean;
}

/** The rules in `permissions.deny`, `.ask` and `.allow`. */
export function listedPermissions(
  settings: JsonNode,
  naming: ToolNaming,
  isShared: boolean,
  patternOf: (rule: string) => string,
): Rule[] {
  return (["deny", "ask", "allow"] as const).flatMap((effect) =>
    childrenAt(settings, "permissions", effect).map((place) =>
      permissionRule({ place, effect, pattern: patternOf(place.text), naming, isShared }),
    ),
  );
}

export function permissionRule({ place, effect, pattern, naming, isShared }: Permission): Rule {
  const { start, separator } = naming;
  const keep = (reason: string): Verdict => ({ effect: "keep", where: remarkAt(place, reason) });
  return ({ key }) => {
    const servers = [key, hostSpelling(key)].map((name) => start + name);
    const prefix = servers.map((server) => server + separator).find((each) => pattern.startsWith(each));
    const tools = start && servers.includes(pattern) ? "*" : prefix && pattern.slice(prefix.length);
    if (!tools) {
      const [head = "", ...tail] = pattern.split(/[*?]/);
      const mayMatch = tail.length > 0 && servers.some((server) => (server + separator).startsWith(head));
      // A question about every tool of every server is asked about the gateway's too.
      const coversGateway = start.startsWith(head) && tail.every((rest) => rest === "" || rest === separator);
      if (!mayMatch || effect === "allow" || (effect === "ask" && coversGateway)) return undefined;
      return keep(`this ${effect} rule has a wildcard that may match it`);
    }
    if (effect === "allow")
      return { effect: "approve", isShared, where: remarkAt(place, "this rule approves its tools") };
    if (isShared) return keep(`this ${effect} rule names it, and would stop matching`);
    if (effect === "deny" && tools === "*") return keep("this rule denies the whole server");
    if (tools.includes("(")) return keep(`this ${effect} rule depends on a call's arguments`);
    return { effect, tools, where: remarkAt(place, `this is a rule to ${effect}`) };
  };
}

/** A server's or tool's name as hosts show it to the model, and so as their rules have it. */
export function hostSpelling(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}
