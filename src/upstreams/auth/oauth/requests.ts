import { maskAtOnce } from "../../../config/mask.ts";
import type { Account } from "../../../home/tokens.ts";
import { messageOf } from "../../../text/message.ts";
import { isRecord } from "../../../text/record.ts";
import { Deadline } from "../../../time/deadline.ts";
import { seconds } from "../../../time/wait.ts";
import { readBody } from "../../http/body.ts";
import { type HttpRequest, sendHttp } from "../../http/client.ts";
import { followRedirects } from "../../http/redirect.ts";

export const REQUEST_TIMEOUT_MS = 30_000;
const MAX_CAUSE_CHARS = 600;

export type Fields = Record<string, unknown>;

/** A provider has said no. `code` is its own, whether or not a standard has it. */
export class ProviderError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly code?: string,
  ) {
    super(message);
  }
}

export interface ProviderRequest {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  /** More headers, for each address that the request is redirected to. */
  headersFor?: (url: URL) => Record<string, string> | undefined;
  /** How long the answer may take once the request has left, if it is one that cannot be asked for again. */
  answerMs?: number | undefined;
}

/** One request to a provider, through the same proxy as MCP requests. Resolves to a reply that has `needed`. */
export async function askProvider(
  account: Account,
  address: string | URL,
  needed: (fields: Fields) => unknown,
  { headers, body, headersFor, answerMs }: ProviderRequest = {},
): Promise<Fields> {
  const url = checkedUrl(account, address);
  const send = (each: HttpRequest): ReturnType<typeof sendHttp> =>
    sendHttp({ ...each, headers: { ...headersFor?.(each.url), ...each.headers } }, account.origin.env);
  const { status, text } = await withTimeLimit(url, async (signal, extend) => {
    const sent = (): void => void (answerMs && extend(answerMs));
    const request = { url, signal, sent, headers: { accept: "application/json", ...headers } };
    const response = await followRedirects(
      body === undefined ? { ...request, method: "GET" } : { ...request, method: "POST", body: [body] },
      send,
    );
    return { status: response.statusCode ?? 0, text: (await readBody(response)).toString().trim() };
  });
  const fields = fieldsIn(text);
  const isSuccess = status < 300;
  if (isSuccess && fields && needed(fields)) return fields;
  // GitHub and Slack refuse under HTTP 200.
  const { code, words } = refusalIn(fields ?? {});
  if (code) throw new ProviderError(`${code} ${words ?? ""}`, status, code);
  if (!isSuccess) throw new ProviderError(`HTTP ${status}: ${words ?? text}`, status);
  // Its values are not quoted, since they may be tokens.
  const what = fields ? `answered with only {${Object.keys(fields).join(", ")}}` : "did not answer with JSON";
  throw new ProviderError(`${url.origin}${url.pathname} ${what} ${words ?? ""}`, status);
}

/** `extend` puts another limit, counted from then, in place of the usual one. */
export async function withTimeLimit<T>(
  url: URL,
  request: (signal: AbortSignal, extend: (ms: number) => void) => Promise<T>,
): Promise<T> {
  const abort = new AbortController();
  let deadline: Deadline | undefined;
  const limitTo = (ms: number): void => {
    deadline?.clear();
    deadline = new Deadline(ms, () => abort.abort(new Error(`${url.origin} gave no answer in ${seconds(ms)}`))).unref();
  };
  limitTo(REQUEST_TIMEOUT_MS);
  try {
    return await request(abort.signal, limitTo);
  } catch (error) {
    throw abort.signal.reason ?? error;
  }
}

/** A JSON object, or a form as older providers send it. */
function fieldsIn(text: string): Fields | undefined {
  if (/^\w+=\S*$/.test(text)) return Object.fromEntries(new URLSearchParams(text));
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function refusalIn(fields: Fields): { code: string | undefined; words: string | undefined } {
  const { error, error_description, error_hint, message } = fields;
  const inner = isRecord(error) ? error : {};
  const words = [error_description, error_hint, message, inner.message].flatMap((each) => textIn(each) ?? []);
  return { code: textIn(error) ?? textIn(inner.code) ?? textIn(inner.status), words: words.join(" ") || undefined };
}

/** Providers send "" or null for what is not set. */
export function textIn(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
}

/** A list of words, which some send as one string. */
export function listIn(value: unknown): string[] | undefined {
  const list = [value].flat().flatMap((each) => textIn(each)?.split(/\s+/) ?? []);
  return list.length > 0 ? list : undefined;
}

/** An address that the server has supplied. It must be a web address, and no less secure than the server's own. */
export function checkedUrl({ config }: Account, address: string | URL): URL {
  if (!URL.canParse(`${address}`)) throw new Error(`it names "${address}" for OAuth, which is not an address`);
  const url = new URL(address);
  const allowed = new URL(config.url).protocol === "https:" ? ["https:"] : ["https:", "http:"];
  if (allowed.includes(url.protocol)) return url;
  throw new Error(`it names a ${url.protocol} address for OAuth, and only ${allowed.join(" or ")} will do`);
}

/** One line. It is masked before it is cut, since no mask would find half a secret. */
export function describeFailure({ secrets }: Account, error: unknown, limit: number = MAX_CAUSE_CHARS): string {
  return maskAtOnce(messageOf(error), secrets).replace(/\s+/g, " ").trim().slice(0, limit);
}
