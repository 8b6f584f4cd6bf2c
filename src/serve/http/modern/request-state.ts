import { EXPIRY_MS } from "../../../host/dialogue.ts";
import { isRecord } from "../../../text/record.ts";
import { INVALID_PARAMS, RpcError } from "../../../wire/errors.ts";
import type { Json } from "../../../wire/json.ts";
import type { SharedFolder } from "../replicas/shared-folder.ts";
import type { ModernRequest } from "./headers.ts";

const SEALED = /^(([\w-]+)\.([\w-]+)\.(\d+))\.([\w-]+)$/;

/**
 * Seals the handle of a call that waits for an answer, as `HANDLE.WINDOW.EXPIRY.SIGNATURE`. The signature also covers the
 * owner and the request, so an answer cannot be given for other arguments than those that the question was about.
 * The session takes each handle once.
 */
export class RequestStates {
  constructor(
    private readonly folder: SharedFolder,
    private readonly owner: string,
    private readonly windowId: string,
  ) {}

  seal(request: ModernRequest, result: Json): Json {
    const handle = result.get("requestState")?.string;
    if (handle === undefined || result.get("resultType")?.string !== "input_required") return result;
    const body = [handle, this.windowId, Date.now() + EXPIRY_MS].join(".");
    return result.with({ requestState: `${body}.${this.folder.sign(this.fieldsOf(request, body))}` });
  }

  /** Undefined for a request that is no retry. */
  open(request: ModernRequest): { handle: string; windowId: string } | undefined {
    const state = request.params.get("requestState");
    if (!state || state.kind === "null") return undefined;
    const [, body, handle = "", windowId = "", expiry, signature = ""] = SEALED.exec(state.string ?? "") ?? [];
    if (!body || !this.folder.isSigned(this.fieldsOf(request, body), signature))
      throw notRun("This requestState has been changed, or was given to another user or for another request.");
    if (Date.now() > Number(expiry)) throw notRun("This requestState has expired.");
    return { handle, windowId };
  }

  private fieldsOf({ method, params }: ModernRequest, body: string): unknown[] {
    const subject = params.get(method === "resources/read" ? "uri" : "name")?.string;
    const args = JSON.stringify(params.get("arguments")?.value ?? {}, withSortedKeys);
    return ["requestState", this.owner, method, subject, args, body];
  }
}

/** A client may write the same arguments in another order. */
function withSortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

export function notRun(cause: string): RpcError {
  return new RpcError(INVALID_PARAMS, `${cause} The request was not run again.`);
}
