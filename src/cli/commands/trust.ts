import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseJsonc } from "../../config/jsonc.ts";
import { type Proposal, readInsideProject, readProjectFile } from "../../config/project/file.ts";
import { PROJECT_FILE, projectRoot } from "../../config/project/root.ts";
import { Trust } from "../../config/project/trust.ts";
import type { Command, CommandInput } from "../command.ts";
import { askYesNo, note, print, printJson, styled } from "../terminal/output.ts";
import { accessOf, linesOf, visible } from "./trust/show.ts";

export const command: Command = {
  synopsis: "[ENTRY...]",
  about:
    `Shows each command, address and secret that this project's ${PROJECT_FILE} would use, and asks whether to allow\n` +
    "them. Trust holds in every work tree of the repository, in open windows too, and ends when an entry changes.\n" +
    "Exits 1 if something is left untrusted.",
  options: {
    yes: { type: "boolean", short: "y", help: "Trust without asking" },
    revoke: { type: "boolean", help: "End the trust in the named entries, or in all" },
  },
  arity: [0, Number.POSITIVE_INFINITY],
  async run(input) {
    const root = projectRoot(input.origin);
    const trust = new Trust(root, input.origin);
    return input.options.revoke ? revoke(trust, input) : grant(trust, join(root, PROJECT_FILE), input);
  },
};

async function grant(trust: Trust, path: string, { args, options, json, origin }: CommandInput): Promise<number> {
  if (!existsSync(path)) throw new Error(`there is no ${path} to trust`);
  // It is read once, so that what is trusted is what was shown.
  const file = readProjectFile(parseJsonc(readInsideProject(path), path));
  for (const entry of file.entries.values()) if (entry.is === "broken") origin.warn(entry.problem);
  const all = [...file.proposals.values()];
  const unknown = args.find((arg) => !all.some(({ name }) => isNamed(name, [arg])));
  if (unknown !== undefined) throw new Error(`${path} has no entry "${unknown}" that needs trust`);
  const chosen = all.filter(({ name }) => isNamed(name, args));
  const pending = chosen.filter((proposal) => !trust.has(proposal));

  if (!json) show(pending, path, trust);
  const isAgreed = pending.length > 0 && (options.yes === true || (!json && (await askYesNo("Trust all of this?"))));
  if (isAgreed) trust.grant(pending);
  if (json) {
    const entries = chosen.map((each) => ({
      name: each.name,
      trusted: trust.has(each),
      entry: each.content,
      uses: accessOf(each),
    }));
    printJson({ file: path, repository: trust.repository, entries });
  } else if (isAgreed) print(styled("green", `Trusted in ${trust.repository} and its work trees.`));
  else if (pending.length > 0) note("Nothing was trusted. Answer y at a terminal, or pass --yes.");
  return isAgreed || pending.length === 0 ? 0 : 1;
}

function show(pending: Proposal[], path: string, trust: Trust): void {
  if (pending.length === 0) print(`Nothing in ${path} is waiting for trust.`);
  else
    print(`${path} asks for this. Its programs would run as you, from the project's files as they are at the time.\n`);
  for (const proposal of pending) {
    const isChanged = trust.versions.some(({ name }) => name === proposal.name);
    print(styled("bold", visible(proposal.name)), isChanged ? " (changed since you trusted it)" : " (new)");
    for (const line of linesOf(proposal.content)) print(`  ${line}`);
    for (const line of accessOf(proposal)) print(styled("yellow", `  It ${line}.`));
    print();
  }
}

function revoke(trust: Trust, { args, json }: CommandInput): number {
  const unknown = args.find((arg) => !trust.versions.some(({ name }) => isNamed(name, [arg])));
  const revoked = trust.revoke((name) => isNamed(name, args));
  if (json) printJson({ repository: trust.repository, revoked });
  else if (revoked.length > 0) print(`No longer trusted in ${trust.repository}: ${revoked.map(visible).join(", ")}`);
  else if (unknown === undefined) print(`Nothing was trusted in ${trust.repository}.`);
  if (unknown !== undefined) note(`"${unknown}" was not trusted in ${trust.repository}.`);
  return unknown === undefined ? 0 : 1;
}

/** With no names, every entry is meant. */
function isNamed(name: string, names: string[]): boolean {
  return names.length === 0 || names.some((each) => each.toLowerCase() === name.toLowerCase());
}
