import type { Command } from "./command.ts";

/** Each is loaded only when it is run. */
export const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {};
