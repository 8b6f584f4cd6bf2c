import { structuredPatch } from "diff";
import { type Change, newlyClaimsReadOnly, sortedJson } from "../../gateway/changes/compare.ts";
import { withInvisibleShown } from "../../text/invisible.ts";
import { print, styled } from "./output.ts";

/** Prints each change as a diff. Nothing is cut short, since an instruction to the model can hide anywhere. */
export function printChanges(server: string, changes: Change[]): void {
  for (const change of changes) {
    const { tool, before, after } = change;
    print(
      styled("bold", `${server}: ${tool === undefined ? "its instructions" : withInvisibleShown(tool)}`),
      ` (${kindOf(change)})`,
    );
    if (newlyClaimsReadOnly(change))
      print(styled("yellow", "  It now claims to be read-only, which would let it run unasked."));
    const { hunks } = structuredPatch("", "", textOf(before), textOf(after), "", "", { context: 2 });
    for (const [index, { lines }] of (after === undefined && tool !== undefined ? [] : hunks).entries()) {
      if (index > 0) print(styled("dim", "  …"));
      for (const line of lines)
        print(styled(line[0] === "+" ? "green" : line[0] === "-" ? "red" : "dim", `  ${withInvisibleShown(line)}`));
    }
    print();
  }
}

export function kindOf({ before, after }: Pick<Change, "before" | "after">): "new" | "changed" | "removed" {
  return before === undefined ? "new" : after === undefined ? "removed" : "changed";
}

/** A description keeps its own lines, so that one changed sentence is one changed line. */
function textOf(value: Change["after"]): string {
  if (typeof value !== "object") return value === undefined ? "" : `${value}\n`;
  const { name: _, description, ...rest } = value;
  return `${description ? `${description}\n` : ""}${sortedJson(rest, 2)}\n`;
}
