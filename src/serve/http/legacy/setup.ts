import { Json } from "../../../wire/json.ts";
import type { SharedFolder } from "../replicas/shared-folder.ts";

const LASTING = new Set(["logging/setLevel", "resources/subscribe", "resources/unsubscribe"]);

/** The requests whose effect lasts: a session's log level and subscriptions. They are repeated where it is taken over. */
export class SessionSetup {
  constructor(
    private readonly folder: SharedFolder,
    private readonly file: string,
  ) {}

  get requests(): Json[] {
    return this.folder.read(this.file)?.items() ?? [];
  }

  note(request: Json, reply: Json | undefined): void {
    const method = request.get("method")?.string ?? "";
    if (!LASTING.has(method) || !reply?.get("result")) return;
    const requests = this.requests.filter((each) => subjectOf(each) !== subjectOf(request));
    if (method !== "resources/unsubscribe") requests.push(request.with({ id: undefined }));
    this.folder.write(this.file, Json.array(requests).bytes);
  }
}

function subjectOf(request: Json): string | undefined {
  return request.get("method")?.string === "logging/setLevel" ? undefined : request.get("params")?.get("uri")?.string;
}
