import { createHash } from "node:crypto";
import { Json } from "../wire/json.ts";

/** How many files one list may have read ahead of the host, since the list has a time limit. */
const MAX_READS = 500;

/** Keeps the digests in one server's skill entries true to its files as the host gets them, which is masked. */
export class MaskedSkills {
  /** By a file's digest at the server: its digest and size once masked, or null if masking leaves it alone. */
  private readonly verdicts = new Map<string, { digest: string; size: number } | null>();

  constructor(private readonly mask: (json: Json) => Promise<Json>) {}

  /** Masks a result of `skills/list` or `skills/get`. With `read`, files that have not been seen yet are looked at. */
  async offer(result: Json, read: ((uri: Json) => Promise<Json>) | undefined): Promise<Json> {
    const [one, list] = [result.get("skill"), result.get("skills")];
    const files = (one ? [one] : (list?.items() ?? [])).flatMap((skill) => skill.get("resources")?.items() ?? []);
    const unseen = files.filter((file) => !this.verdicts.has(file.get("digest")?.string ?? ""));
    for (const file of read ? unseen.slice(0, one ? undefined : MAX_READS) : []) {
      // The host will meet the same error when it reads the file.
      await read?.(file.get("uri") ?? Json.EMPTY).then(
        (answer) => this.note(answer),
        () => {},
      );
    }
    const masked = await this.mask(result);
    const maskedList = masked.get("skills")?.items() ?? [];
    return masked.with({
      skill: one && this.entry(one, masked.get("skill")),
      skills:
        list?.kind === "array"
          ? Json.array(list.items().map((skill, at) => this.entry(skill, maskedList[at])))
          : list && null,
      nextCursor: result.get("nextCursor"),
    });
  }

  /** Takes in a file as the server sent it. One that fails its own digest gets no verdict under it, and still fails. */
  private async note(answer: Json): Promise<void> {
    const [before, after] = [fileOf(answer), fileOf(await this.mask(answer))];
    this.verdicts.set(before.digest, before.digest === after.digest ? null : after);
  }

  private entry(skill: Json, masked: Json = Json.EMPTY): Json {
    const files = skill.get("resources");
    if (files?.kind !== "array") return masked;
    const maskedFiles = masked.get("resources")?.items() ?? [];
    const corrected = files.items().map((file, at) => {
      const [digest, size] = [file.get("digest"), file.get("size")];
      // A short secret may occur in a digest or a size by chance.
      const kept = /^sha256:[\da-f]{64}$/.test(digest?.string ?? "") && size?.kind === "number" && { digest, size };
      return maskedFiles[at]?.with({ ...kept, ...this.verdicts.get(digest?.string ?? "") });
    });
    return masked.with({ resources: Json.array(corrected) });
  }
}

function fileOf(answer: Json): { digest: string; size: number } {
  const [part] = answer.get("contents")?.items() ?? [];
  const blob = part?.get("blob")?.string;
  const bytes = blob === undefined ? Buffer.from(part?.get("text")?.string ?? "") : Buffer.from(blob, "base64");
  return { digest: `sha256:${createHash("sha256").update(bytes).digest("hex")}`, size: bytes.length };
}
