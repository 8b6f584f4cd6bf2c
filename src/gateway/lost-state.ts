import type { Run } from "../pool/lazy.ts";

/** Notices when a session's request goes to a process that lacks what the earlier ones left there. */
export class LostState {
  /** Why the state is gone, in words that follow the server's name. It is set until a result has said so. */
  ending: string | undefined;
  private servedBy: Run | undefined;
  /** A run whose loss an error has already reported. */
  private reported: Run | undefined;

  sentTo(run: Run): void {
    const { servedBy } = this;
    if (servedBy === run) return;
    const stateId = run.upstream?.stateId;
    const isSame = stateId && servedBy?.upstream?.stateId === stateId;
    if (!isSame && servedBy !== this.reported) this.ending = servedBy?.ending;
    this.servedBy = run;
  }

  wasReported(): void {
    this.reported = this.servedBy;
  }

  /** For a restart that this session has asked for. */
  forget(): void {
    this.servedBy = this.ending = undefined;
  }

  /** What the next result has to say, once. */
  takeNotice(server: string): string | undefined {
    const { ending } = this;
    this.ending = undefined;
    return ending && `Server "${server}" ${ending} and has been restarted, so any state that it held is gone.`;
  }
}
