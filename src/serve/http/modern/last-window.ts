import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { replaceFile } from "../../../disk/replace.ts";
import { fileStamp } from "../../../disk/stamp.ts";
import { messageOf } from "../../../text/message.ts";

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
    private readonly file: string,
    private readonly windowId: string,
    private readonly warn: (message: string) => void,
  ) {}

  /**
   * The record of the window that this token comes from, if that is another. Two tokens of one user that stay on two
   * replicas are each told at most once.
   */
  arrive(token: string, isNewHere: boolean): WindowRecord | undefined {
    const stamp = fileStamp(this.file);
    if (stamp !== this.stamp) this.record = this.read();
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

  private read(): WindowRecord | undefined {
    try {
      return recordSchema.parse(JSON.parse(readFileSync(this.file, "utf8")));
    } catch {
      // It has been swept or damaged, and is written again at the next call.
      return undefined;
    }
  }

  private write(token: string, servers: string[]): void {
    this.record = { window: this.windowId, token, servers };
    try {
      replaceFile(this.file, JSON.stringify(this.record), { durable: false });
    } catch (error) {
      this.warn(`other replicas cannot be told which servers are in use: ${messageOf(error)}`);
    }
  }
}
