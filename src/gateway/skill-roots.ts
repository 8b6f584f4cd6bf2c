import type { Skill } from "../cache/catalog.ts";
import type { Server } from "./server.ts";

/** A skill's folder, from the URI of its SKILL.md. */
export function rootOf(uri: string): string {
  return uri.replace(/\/SKILL\.md$/, "");
}

export function isWithin(uri: string, whole: string): boolean {
  return uri.startsWith(whole) && (uri === whole || whole.endsWith("/") || "/?#".includes(uri.charAt(whole.length)));
}

const byRoot = new WeakMap<Skill[], Map<string, Skill>>();

/** The server's listed skill that a file or folder belongs to. Of nested ones it is the outermost. */
export function skillAt(server: Server, uri: string): Skill | undefined {
  const skills = server.list("skills");
  if (!skills?.length) return undefined;
  const roots = byRoot.get(skills) ?? new Map(skills.map((skill) => [rootOf(skill.uri), skill]));
  byRoot.set(skills, roots);
  for (const { index } of uri.matchAll(/[/?#]|$/g)) {
    const skill = roots.get(uri.slice(0, index));
    if (skill) return skill;
  }
  return undefined;
}
