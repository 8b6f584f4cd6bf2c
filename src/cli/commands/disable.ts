import type { Command } from "../command.ts";
import { switchCommand } from "../manage/switch.ts";

export const command: Command = switchCommand(
  false,
  "Switches servers off, in open windows too. Their entries, secrets and logins are kept.",
);
