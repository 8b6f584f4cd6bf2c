import { ConfigError } from "../../config/error.ts";
import { type JsonNode, plainValue } from "../../config/jsonc.ts";
import { withEditLock } from "../../config/lock.ts";
import { absolutePath, type Origin } from "../../config/origin.ts";
import { findConfig } from "../../config/paths.ts";
import type { Selection } from "../../config/select.ts";
import { startsGateway, takeOption } from "../../config/self-entry.ts";
import { editedText, type Values, valueAt } from "../../import/files/document.ts";
import { rewriteFile } from "../../import/files/rewrite.ts";
import { readJournal } from "../../import/journal.ts";
import { type HostLaunch, hostLaunch, originOf } from "../../import/launch.ts";
import { entriesOf, findSources, isSameFile, projectOf, type Source, sectionOf } from "../../import/sources.ts";
import { CannotMoveError } from "../../import/template.ts";
import { commonForm } from "../../import/translate.ts";
import { isRecord } from "../../text/record.ts";

/** A host's entry that starts the gateway. */
export interface HostGateway extends Source {
  node: JsonNode;
  launch: HostLaunch;
  /** What its options say. `config` is the file that it finds, if any. */
  selection: Selection;
}

/** The enabled entries of all hosts that start mcp-facade, and why a file or an entry could not be judged. */
export function findGateways(origin: Origin): { gateways: HostGateway[]; problems: string[] } {
  const { sources, problems } = findSources({ hosts: [], from: undefined }, origin, readJournal(origin).rewrites);
  const gateways = sources.flatMap((source) =>
    entriesOf(source.host, source.document.root).flatMap((node) => {
      try {
        return gatewayAt(node, source, origin) ?? [];
      } catch (error) {
        if (!(error instanceof CannotMoveError)) throw error;
        problems.push(`${node.file}: "${node.key}" cannot be tried: ${error.message}`);
        return [];
      }
    }),
  );
  return { gateways, problems };
}

export function runsOn({ selection: { config } }: HostGateway, file: string | undefined): boolean {
  return config === file || (config !== undefined && file !== undefined && isSameFile(config, file));
}

function gatewayAt(node: JsonNode, source: Source, origin: Origin): HostGateway | undefined {
  const entry = plainValue(node);
  if (!isRecord(entry) || entry.disabled === true || entry.enabled === false) return undefined;
  if (!JSON.stringify(entry).includes("facade") || !startsGateway(wordsOf(node, source))) return undefined;
  const cwd = projectOf(source.host, source.document.file, origin) ?? origin.cwd;
  const launch = hostLaunch(source.host, entry as Values, { ...origin, cwd });
  const [named, profile, server, only] = ["config", "profile", "server", "only"].map(
    (option) => takeOption(launch.args, `--${option}`).value,
  );
  const own = originOf(launch, origin);
  const config = named ? absolutePath(named, own) : findConfig(undefined, own);
  return { ...source, node, launch, selection: { config, profile, server, only } };
}

function wordsOf(node: JsonNode, { host }: Source): string[] {
  const written = plainValue(node) as Values;
  try {
    const { command, args } = commonForm(node, host);
    return [command, args].flat().map(String);
  } catch (error) {
    if (!(error instanceof CannotMoveError)) throw error;
    return [written.command, written.args].flat().map(String);
  }
}

/** Changes a gateway's entry in its host's file. `import --undo` takes this for an edit made since, and still works. */
export function editGateway(
  { host, document, node }: HostGateway,
  change: (entry: Values) => Values,
  origin: Origin,
): Promise<void> {
  return withEditLock(origin, () =>
    rewriteFile(document.file, (now) => {
      const section = sectionOf(host, now.root);
      const entry = valueAt(now, [...section, node.key]);
      const startOf = (value: unknown): string => JSON.stringify(isRecord(value) && [value.command, value.args]);
      if (startOf(entry) !== startOf(plainValue(node)))
        throw new ConfigError(`"${node.key}" in ${document.file} has changed since the plan was made; try again`);
      return editedText(now, section, [{ name: node.key, value: change(entry as Values) }]);
    }),
  );
}
