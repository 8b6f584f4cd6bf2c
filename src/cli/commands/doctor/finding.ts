/** Something that is wrong. */
export interface Finding {
  /** The host, server or file that it is about. */
  subject: string;
  problem: string;
  /** The hosts that have it, if it was found by starting their gateways. */
  hosts?: string[];
  repair?: Repair;
}

/** What `--fix` can do about a finding. */
export interface Repair {
  file: string;
  /** Lines for the plan. */
  steps: string[];
  /** It reads its file anew, since an earlier repair may have changed it. */
  apply(): Promise<void>;
}
