import type { CommandInput } from "../command.ts";
import { askYesNo, canAsk, print } from "./output.ts";

/** Whether to carry out the plan that has been shown. With `--json` none has been, so nobody is asked. */
export async function isAgreed({ options, json }: CommandInput): Promise<boolean> {
  if (options.yes || json) return options.yes === true;
  if (await askYesNo("Go ahead?")) return true;
  print(canAsk() ? "Nothing was changed." : "Nothing was changed. To go ahead, add --yes.");
  return false;
}
