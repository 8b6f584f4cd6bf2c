import { holdsSecret, mask } from "../config/mask.ts";
import { Json } from "../wire/json.ts";

/** Masks each string, unless `keeps` says that it must stay as it is under its key. All else keeps its bytes. */
export function maskJson(
  json: Json,
  secrets: ReadonlySet<string>,
  keeps?: (key: string, text: string) => boolean,
): Json {
  const masked = (value: Json, key: string): Json => {
    if (!holdsSecret(value.text, secrets)) return value;
    if (value.kind === "array") return Json.array(value.items().map((item) => masked(item, key)));
    if (value.kind === "object") {
      return Json.object(
        Object.fromEntries([...value.members()].map(([name, member]) => [name, masked(member, name)])),
      );
    }
    const { string } = value;
    return string === undefined || keeps?.(key, string) ? value : Json.of(mask(string, secrets));
  };
  return masked(json, "");
}
