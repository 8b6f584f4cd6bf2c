import { dirname, resolve } from "node:path";
import * as z from "zod/mini";
import { membersOf, readFields } from "../../config/fields.ts";
import { type JsonNode, LocatedError, member } from "../../config/jsonc.ts";
import { filled, MAX_INT, wholeNumber } from "../../config/schema.ts";
import { MAX_MESSAGE_BYTES } from "../../wire/lines.ts";

const positive = wholeNumber(MAX_INT);
const origin = filled.check(z.refine(isOrigin, 'must be an address with no path, such as "https://mcp.example.com"'));

/** Beside these `$serve` has `oidc` and `limits`. */
export const serveFields = {
  publicUrl: origin,
  allowedOrigins: z.array(origin, "must be a list of origins"),
  audit: filled,
};

export const oidcFields = {
  issuer: filled.check(z.refine(isSecureUrl, "must be an https:// URL, or an http:// one on loopback")),
  audience: filled,
  profileClaim: filled,
  scopes: z.array(filled, 'must be a list of scopes, such as ["mcp"]'),
};

export const limitFields = {
  bodyBytes: wholeNumber(MAX_MESSAGE_BYTES),
  callsPerSecond: positive,
  openRequests: positive,
  sessions: positive,
  processes: positive,
  idleMs: positive,
  transferMs: positive,
  drainMs: positive,
};

export type Limits = Record<keyof typeof limitFields, number>;

export interface OidcSettings {
  issuer: string;
  audience: string;
  profileClaim: string | undefined;
  scopes: string[] | undefined;
}

export interface ServeSettings {
  publicUrl: URL | undefined;
  allowedOrigins: string[];
  /** An absolute path, or "-". */
  audit: string | undefined;
  oidc: OidcSettings | undefined;
  limits: Limits;
}

const DEFAULT_LIMITS: Limits = {
  bodyBytes: 16 * 1024 * 1024,
  callsPerSecond: 200,
  openRequests: 1000,
  sessions: 200,
  processes: 100,
  idleMs: 30 * 60_000,
  transferMs: 60_000,
  drainMs: 60_000,
};

/** Validates the value of `$serve`. */
export function readSettings(node: JsonNode | undefined): ServeSettings {
  const members = node ? membersOf(node) : [];
  const { publicUrl, allowedOrigins = [], audit } = readFields(members, serveFields, ["oidc", "limits"]);
  const oidc = member(node, "oidc");
  const limits = member(node, "limits");
  return {
    publicUrl: publicUrl ? new URL(publicUrl) : undefined,
    allowedOrigins: allowedOrigins.map((each) => new URL(each).origin),
    audit: node && audit && audit !== "-" ? resolve(dirname(node.file), audit) : audit,
    oidc: oidc && readOidc(oidc),
    limits: { ...DEFAULT_LIMITS, ...(limits && readFields(membersOf(limits), limitFields)) },
  };
}

/** Whether what is fetched from there cannot be changed on the way. */
export function isSecureUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === "https:" || (protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

function readOidc(node: JsonNode): OidcSettings {
  const { issuer, audience, profileClaim, scopes } = readFields(membersOf(node), oidcFields);
  if (!issuer || !audience) throw new LocatedError(node, '"oidc" needs both "issuer" and "audience"');
  return { issuer, audience, profileClaim, scopes };
}

function isOrigin(text: string): boolean {
  return /^https?:\/\/[^/?#@*]+\/?$/i.test(text) && URL.canParse(text);
}
