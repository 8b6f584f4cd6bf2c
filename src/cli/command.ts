import type { ParseArgsConfig } from "node:util";
import type { Origin } from "../config/origin.ts";
import type { Selection } from "../config/select.ts";

/** One file in commands/ for each. `run.ts` parses its arguments, prints its help and turns errors into a status. */
export interface Command {
  /** What follows the command's name, such as `TOOL [JSON|-]`. */
  synopsis: string;
  /** A paragraph or two for `--help`. */
  about: string;
  /** Beside `--help`, `--json`, `--config` and `--profile`, which every command has, and may declare in its own way. */
  options?: Record<string, Option>;
  /** Follows the error for an option that it doesn't have. */
  unknownOptionHint?: string;
  /** The least and the most arguments that it takes. */
  arity: [min: number, max: number];
  /** Resolves to the exit status: 0, or 1 if something failed. */
  run(input: CommandInput): Promise<number>;
}

export type Option = NonNullable<ParseArgsConfig["options"]>[string] & {
  help: string;
  /** The placeholder for its value in the help, such as `FILE`. */
  value?: string;
};

/** A command that declares `user` is run with that user's origin. */
export const USER_OPTION: Option = { type: "string", value: "NAME", help: "For this user of mcp-facade serve" };

export interface CommandInput {
  origin: Origin;
  args: string[];
  options: Record<string, string | boolean | (string | boolean)[] | undefined>;
  json: boolean;
  /** The values of `--config`, `--profile`, `--server` and `--only`. */
  selection: Selection;
}

/** The command line itself is wrong: exit status 2. */
export class UsageError extends Error {}
