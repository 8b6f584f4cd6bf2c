import { ConfigError } from "../../config/error.ts";
import { isFacadeSettings } from "../../config/layout.ts";
import { withEditLock } from "../../config/lock.ts";
import { projectRoot } from "../../config/project/root.ts";
import { Trust } from "../../config/project/trust.ts";
import { AcceptedFiles } from "../../home/accepted.ts";
import { type Command, type CommandInput, UsageError } from "../command.ts";
import { EntryFile, PROJECT_OPTION } from "../manage/entry-file.ts";
import { findGateways, runsOn } from "../manage/gateways.ts";
import { referencesIn } from "../manage/secret-uses.ts";
import { print, printJson } from "../terminal/output.ts";
import { removeLogin, removeRules, removeSecrets } from "./remove/leftovers.ts";

interface Removal {
  name: string;
  file: string;
  /** The secrets, the login and the rules that were removed with it. */
  secrets: string[];
  login: boolean;
  rules: string[];
  notes: string[];
}

export const command: Command = {
  synopsis: "SERVER",
  about:
    "Removes a server, in open windows too. Its login goes with it, as do the secrets and profile rules that add or\n" +
    'import made for it, unless another entry uses them. To keep all that, use "disable".',
  options: {
    project: PROJECT_OPTION,
    force: { type: "boolean", help: "Also if a host starts the gateway for this server alone" },
    profile: { type: "string", value: "NAME", help: 'Refused: "disable --profile" takes a server out of one profile' },
  },
  arity: [1, 1],
  async run(input) {
    if (input.selection.profile !== undefined)
      throw new UsageError('to take a server out of one profile, use "mcp-facade disable SERVER --profile NAME"');
    const removal = await withEditLock(input.origin, () => remove(input));
    if (input.json) printJson(removal);
    else printRemoval(removal);
    return 0;
  },
};

async function remove(input: CommandInput): Promise<Removal> {
  const { args, options, selection, origin } = input;
  const file = EntryFile.chosen(input);
  const entry = file.entry(args[0] ?? "", origin);
  const name = entry.key;
  if (!file.isProject && isFacadeSettings(entry))
    throw new ConfigError(`"${name}" is built in, and can only be disabled`);
  if (!file.isProject && !options.force) refuseIfServedAlone(name, file, input);

  const notes: string[] = [];
  file.set(file.pathOf(entry), undefined);
  const rules = removeRules(name, file, notes, origin);
  // The entry goes first, so that a failure leaves no server without its secrets.
  file.save();
  // Another server may be added under its name.
  new AcceptedFiles(origin, { name, file: file.path }).remove();
  const login = await removeLogin(entry, notes, input);
  const named = referencesIn(entry).map(({ secret }) => secret);
  const secrets = removeSecrets(named, notes, input);
  if (file.isProject) {
    new Trust(projectRoot(origin), origin).revoke((trusted) => trusted === name);
    if (EntryFile.ofUser(selection.config, origin).named(name).length > 0)
      notes.push(`In this project, "${name}" now means your own server of that name.`);
  }
  return { name, file: file.path, secrets, login, rules, notes };
}

/** Under `--server`, a gateway whose server is gone exits at its start. */
function refuseIfServedAlone(name: string, file: EntryFile, { origin }: CommandInput): void {
  const gateway = findGateways(origin).gateways.find(
    (each) => runsOn(each, file.path) && each.selection.server?.toLowerCase() === name.toLowerCase(),
  );
  if (!gateway) return;
  throw new ConfigError(
    `${gateway.host.title} starts the gateway for "${name}" alone, which would then fail. ` +
      `Remove "${gateway.node.key}" from ${gateway.document.file} first, or add --force.`,
  );
}

function printRemoval({ name, file, secrets, login, rules, notes }: Removal): void {
  print(`Removed ${name} from ${file}.`);
  if (secrets.length > 0) print(`Deleted its secrets: ${secrets.join(", ")}`);
  if (login) print("Deleted its login.");
  if (rules.length > 0) print(`Took out of the profiles: ${[...new Set(rules)].join(", ")}`);
  for (const note of notes) print(note);
}
