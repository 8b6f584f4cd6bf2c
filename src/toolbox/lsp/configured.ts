import type { LanguageServerConfig, LanguageServers } from "../../config/types.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { perServer } from "../per-server.ts";
import { extensionOf, LANGUAGES, type Language } from "./languages.ts";

interface Table {
  all: readonly Language[];
  byExtension: ReadonlyMap<string, Language>;
}

const stateOf = perServer((): { table?: Table } => ({}));

/** Sets the languages of this toolbox: the built-in ones, as the config changes and adds to them. */
export function configureLanguages(context: ToolContext, servers: LanguageServers): void {
  stateOf(context).table ??= tableOf(servers);
}

export function allLanguages(context: ToolContext): readonly Language[] {
  return stateOf(context).table?.all ?? [];
}

export function languageOf(path: string, context: ToolContext): Language | undefined {
  return stateOf(context).table?.byExtension.get(extensionOf(path));
}

/** The language of a file of program code. */
export function codeLanguageOf(path: string, context: ToolContext): Language | undefined {
  const language = languageOf(path, context);
  return language?.data ? undefined : language;
}

function tableOf(servers: LanguageServers): Table {
  const untouched = LANGUAGES.filter(({ id }) => !Object.hasOwn(servers, id));
  // The configured come last, so that they win an extension.
  const all = [...untouched, ...Object.entries(servers).map(([id, config]) => configured(id, config))];
  const pairs = all.flatMap((each) => Object.keys(each.ids).map((extension) => [extension, each] as const));
  return { all, byExtension: new Map(pairs) };
}

function configured(id: string, config: LanguageServerConfig): Language {
  const known = LANGUAGES.find((each) => each.id === id);
  const added = (config.extensions ?? []).map((extension) => [extension.replace(/^\./, "").toLowerCase(), id]);
  return {
    ...(known ?? { id, name: id, servers: [] }),
    ids: { ...Object.fromEntries(added), ...known?.ids },
    install: known && !config.command ? known.install : `the program of languageServers.${id} in the config`,
    roots: config.roots ?? known?.roots ?? [],
    config,
  };
}
