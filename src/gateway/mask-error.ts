import { mask } from "../config/mask.ts";
import { RpcError } from "../wire/errors.ts";
import { Json } from "../wire/json.ts";

/** Servers quote the token that they refuse. An error that holds no secret keeps its bytes. */
export function maskError(error: RpcError, secrets: ReadonlySet<string>): RpcError {
  const { text } = error.body;
  return mask(text, secrets) === text ? error : RpcError.from(masked(error.body, secrets));
}

function masked(json: Json, secrets: ReadonlySet<string>): Json {
  if (json.kind === "array") return Json.array(json.items().map((item) => masked(item, secrets)));
  if (json.kind === "object") {
    return Json.object(Object.fromEntries([...json.members()].map(([key, member]) => [key, masked(member, secrets)])));
  }
  const { string } = json;
  return string === undefined ? json : Json.of(mask(string, secrets));
}
