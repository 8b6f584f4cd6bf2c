import { EXPIRY_MS } from "../../../host/dialogue.ts";
import { isRecord } from "../../../text/record.ts";
import { INVALID_PARAMS, RpcError } from "../../../wire/errors.ts";
import type { Json } from "../../../wire/json.ts";
import type { SharedFolder } from "../shared-folder.ts";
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

  /** The request's params, with the handle in place of its seal. */
  open(request: ModernRequest): Json {
    const state = request.params.get("requestState");
    if (!state || state.kind === "null") return request.params;
    const [, body, handle, windowId, expiry, signature = ""] = SEALED.exec(state.string ?? "") ?? [];
    if (!body || !this.folder.isSigned(this.fieldsOf(request, body), signature))
      throw notRun("This requestState has been changed, or was given to another user or for another request.");
    if (Date.now() > Number(expiry)) throw notRun("This requestState has expired.");
    if (windowId !== this.windowId) {
      throw notRun(
        "The call that asked this question is on another replica, or has been stopped, so the answer did not reach it. " +
          "What it did before it asked has been done. To start anew, send the request with no requestState.",
      );
    }
    return request.params.with({ requestState: handle });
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

function notRun(cause: string): RpcError {
  return new RpcError(INVALID_PARAMS, `${cause} The request was not run again.`);
}
