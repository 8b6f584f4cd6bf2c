import type { Command } from "../command.ts";
import { switchCommand } from "../manage/switch.ts";

export const command: Command = switchCommand(true, "Switches servers on again, in open windows too.");
