import type { Skill } from "../cache/catalog.ts";
import type { Server } from "./server.ts";

/** A skill's folder, from the URI of its SKILL.md. */
export function rootOf(uri: string): string {
  return uri.replace(/\/SKILL\.md$/, "");
}

export function isWithin(uri: string, whole: string): boolean {
  return uri.startsWith(whole) && (uri === whole || whole.endsWith("/") || "/?#".includes(uri.charAt(whole.length)));
}

/** The server's listed skill that a file or folder belongs to. */
export function skillAt(server: Server, uri: string): Skill | undefined {
  return server.list("skills")?.find((skill) => isWithin(uri, rootOf(skill.uri)));
}
