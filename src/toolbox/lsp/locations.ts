import { open } from "node:fs/promises";
import type { Location } from "vscode-languageserver-protocol";
import { languageOf } from "./languages.ts";
import { type FileQuery, request } from "./query.ts";
import { pathOf, readSource } from "./source.ts";

/**
 * A request whose answer points into other files. A server that reads one for itself may count its BOM as a
 * character, and a rename would then damage its first line. So it is given the text of such files, and asked again.
 */
export async function requestLocations<Result>(
  query: FileQuery,
  method: string,
  params: object,
  locationsIn: (result: Result) => Partial<Location>[],
): Promise<Result> {
  const { documents, launch } = query.server;
  const result = await request<Result>(query, method, params);
  const suspects = locationsIn(result).flatMap(({ uri, range }) =>
    uri && range?.start.line === 0 && range.start.character > 0 ? pathOf(uri) : [],
  );
  let opened = false;
  for (const path of new Set(suspects)) {
    if (documents.versionOf(path) || languageOf(path) !== launch.language || !(await hasBom(path))) continue;
    documents.open(await readSource(path));
    opened = true;
  }
  return opened ? request(query, method, params) : result;
}

async function hasBom(path: string): Promise<boolean> {
  // A location can be inside an archive, or in a file that the server makes up.
  const file = await open(path).catch(() => undefined);
  const start = await file?.read(Buffer.alloc(3), 0, 3, 0).finally(() => file.close());
  return start?.buffer.toString() === "\ufeff";
}
