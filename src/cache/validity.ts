import { EXTENSIONS } from "../wire/protocol.ts";
import { type CatalogHeader, isRecent, type ListName, type Setting } from "./catalog.ts";
import { areUnrelated, type Place } from "./place.ts";

// Most servers list the same everywhere, some don't, and none says which it is. So a list serves another folder,
// environment or set of capabilities only where the stored catalogs show that this makes no difference.

/** Who asks for a catalog. `withRoots` is its place as a server sees it that asks for the host's roots. */
export type Asker = Setting & { withRoots?: Place | undefined };

type Test = (catalog: CatalogHeader) => boolean;

/** Of the catalogs with the asker's key, the latest first, the one whose `list` is valid for the asker. */
export function validCatalog(catalogs: CatalogHeader[], asker: Asker, list: ListName): CatalogHeader | undefined {
  const known = catalogs.filter((catalog) => catalog.digests[list] !== undefined);
  const own = known.find((catalog) => isOwn(catalog, asker));
  if (own && isRecent(own.fetchedAt)) return own;
  const any: Test = () => true;
  const recent = known.filter((catalog) => isRecent(catalog.fetchedAt));
  // Where all of them disagree, those that are more like the asker may still agree.
  for (const byPlace of [(each: CatalogHeader) => isSame(each, asker, "projects"), any]) {
    for (const byCapabilities of [
      (each: CatalogHeader) => `${each.offered}` === `${asker.offered}`,
      (each: CatalogHeader) => hasViews(each) === hasViews(asker),
      any,
    ]) {
      for (const byVariables of [(each: CatalogHeader) => hasSameVariables(each, asker), any]) {
        const group = recent.filter((each) => byPlace(each) && byCapabilities(each) && byVariables(each));
        const digests = new Set([...group, ...(own ? [own] : [])].map((each) => each.digests[list]));
        if (digests.size === 1 && covers(group, asker, list)) return group[0];
      }
    }
  }
  return own;
}

/** Whether the asker would get this very catalog from the server, so that fetching replaces it. */
export function isOwn(catalog: CatalogHeader, asker: Asker): boolean {
  return (
    catalog.key === asker.key &&
    isSame(catalog, asker, catalog.namingFolders.length > 0 ? "folders" : "projects") &&
    `${catalog.offered}` === `${asker.offered}` &&
    hasSameVariables(catalog, asker)
  );
}

/** Whether catalogs that agree leave no reason to think that the asker's would differ. */
function covers(group: CatalogHeader[], asker: Asker, list: ListName): boolean {
  const names = new Set([asker, ...group].flatMap(({ variables }) => Object.keys(variables)));
  const coversVariable = (name: string): boolean => {
    const values = new Set(group.map(({ variables }) => variables[name]));
    return values.size > 1 || values.has(asker.variables[name]);
  };
  return (
    group.some(
      (each) =>
        isSame(each, asker, each.namingFolders.includes(list) ? "folders" : "projects") ||
        group.some((other) => areUnrelated(each.place, other.place)),
    ) &&
    group.some(({ offered }) => offered.every((name) => asker.offered.includes(name))) &&
    group.some(({ offered }) => asker.offered.every((name) => offered.includes(name))) &&
    [...names].every(coversVariable)
  );
}

function hasViews({ offered }: Setting): boolean {
  return offered.includes(`extensions.${EXTENSIONS.apps}`);
}

function isSame(catalog: CatalogHeader, asker: Asker, part: keyof Place): boolean {
  const place = catalog.askedForRoots ? asker.withRoots : asker.place;
  return place?.[part].join("\0") === catalog.place[part].join("\0");
}

function hasSameVariables(catalog: CatalogHeader, asker: Asker): boolean {
  return JSON.stringify(catalog.variables) === JSON.stringify(asker.variables);
}
