import * as z from "zod/mini";
import { fileStamp } from "../../../disk/stamp.ts";
import type { SharedFolder } from "../replicas/shared-folder.ts";

const recordSchema = z.object({ window: z.string(), token: z.string(), servers: z.array(z.string()) });

export type WindowRecord = z.infer<typeof recordSchema>;

/**
 * A modern client has no session id that would show where it has been. So a file for each owner says which window served
 * them last, for which token, and which servers they have used.
 */
export class LastWindow {
  private record: WindowRecord | undefined;
  private stamp: string | undefined;

  constructor(
    private readonly folder: SharedFolder,
    private readonly file: string,
    private readonly windowId: string,
  ) {}

  /**
   * The record of the window that this token comes from, if that is another. Two tokens of one user that stay on two
   * replicas are each told at most once.
   */
  arrive(token: string, isNewHere: boolean): WindowRecord | undefined {
    const stamp = fileStamp(this.file);
    if (stamp !== this.stamp) this.record = recordSchema.safeParse(this.folder.read(this.file)?.value).data;
    this.stamp = stamp;
    const { record } = this;
    if (!record || record.window === this.windowId || !(isNewHere || record.token === token)) return undefined;
    this.write(token, record.servers);
    return record;
  }

  used(token: string, server: string): void {
    const servers = this.record?.servers ?? [];
    if (!servers.includes(server)) this.write(token, [...servers, server]);
  }

  private write(token: string, servers: string[]): void {
    this.record = { window: this.windowId, token, servers };
    this.folder.write(this.file, JSON.stringify(this.record));
  }
}
