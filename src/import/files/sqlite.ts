import { closeSync, existsSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import loadSqlite, { type Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { ConfigError } from "../../config/error.ts";
import { messageOf } from "../../text/message.ts";

/** The values of those of the keys that an editor's `state.vscdb` has. It throws a ConfigError if it cannot tell. */
export type StateReader = (file: string, keys: string[]) => Map<string, string>;

const VFS = "read-only";
const ATTEMPTS = 5;
const PAUSE_MS = 50;
const WAL_HEADER_BYTES = 32;

/** Reads only the pages that it needs, since such a database may have gigabytes. It takes no lock and makes no file. */
export async function stateReader(): Promise<StateReader> {
  const sqlite = await loadSqlite();
  // SQLite would print each failure that it also throws.
  sqlite.config.warn = () => {};
  installReadOnlyFiles(sqlite);
  return (file, keys) => {
    let cause = "";
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const before = versionOf(file);
      try {
        const values = query(sqlite, file, keys);
        if (versionOf(file) === before) return values;
        cause = "it keeps changing";
      } catch (error) {
        cause = messageOf(error).replace(/^.*result code \d+: /, "");
        if (versionOf(file) === before && !existsSync(`${file}-journal`)) break;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
    }
    throw new ConfigError(`${file} cannot be read (${cause})`);
  };
}

function query({ oo1 }: Sqlite3Static, file: string, keys: string[]): Map<string, string> {
  const database = new oo1.DB(file, "r", VFS);
  try {
    // In this mode SQLite keeps the index of the write-ahead log in memory, and so needs no `-shm` file.
    database.exec("PRAGMA locking_mode = EXCLUSIVE");
    const sql = `SELECT key, CAST(value AS TEXT) FROM ItemTable WHERE key IN (${keys.map(() => "?")})`;
    return new Map(database.selectArrays(sql, keys) as [string, string][]);
  } finally {
    database.close();
  }
}

/** It changes when pages are overwritten. The log only grows until its header changes, which does a reader no harm. */
function versionOf(file: string): string {
  const { size, mtimeNs } = statSync(file, { bigint: true });
  const header = Buffer.alloc(WAL_HEADER_BYTES);
  if (existsSync(`${file}-wal`)) {
    const log = openSync(`${file}-wal`, "r");
    readSync(log, header);
    closeSync(log);
  }
  return `${size} ${mtimeNs} ${header.toString("hex")}`;
}

/** Gives SQLite a file system that is the real one, with no way to change it. */
function installReadOnlyFiles({ capi, wasm, vfs }: Sqlite3Static): void {
  const { SQLITE_OK: OK } = capi;
  /** A write-ahead log that is not there has no descriptor, and reads as empty. */
  const descriptors = new Map<number, number>();
  const pathAt = (name: number): string => wasm.cstrToJs(name) ?? "";
  const answer = (at: number, value: number, type: "i32" | "i64" = "i32"): typeof OK => {
    wasm.poke(at, value, type);
    return OK;
  };
  const io = Object.assign(new capi.sqlite3_io_methods(), { $iVersion: 1 });
  const system = Object.assign(new capi.sqlite3_vfs(), { $iVersion: 1, $szOsFile: 8, $mxPathname: 4096 });
  vfs.installVfs({
    io: {
      struct: io,
      methods: {
        xRead(file, at, length, offset) {
          const descriptor = descriptors.get(file);
          const bytes = wasm.heap8u().subarray(at, at + length);
          const count = descriptor === undefined ? 0 : readSync(descriptor, bytes, 0, length, offset);
          bytes.fill(0, count);
          return count === length ? OK : capi.SQLITE_IOERR_SHORT_READ;
        },
        xFileSize(file, at) {
          const descriptor = descriptors.get(file);
          return answer(at, descriptor === undefined ? 0 : fstatSync(descriptor).size, "i64");
        },
        xClose(file) {
          const descriptor = descriptors.get(file);
          if (descriptor !== undefined) closeSync(descriptor);
          descriptors.delete(file);
          return OK;
        },
        xWrite: () => capi.SQLITE_READONLY,
        xTruncate: () => capi.SQLITE_READONLY,
        xSync: () => OK,
        xLock: () => OK,
        xUnlock: () => OK,
        xCheckReservedLock: (_file, at) => answer(at, 0),
        xFileControl: () => capi.SQLITE_NOTFOUND,
        xDeviceCharacteristics: () => OK,
      },
    },
    vfs: {
      struct: system,
      name: VFS,
      methods: {
        xOpen(_system, name, file, flags, flagsAt) {
          try {
            descriptors.set(file, openSync(pathAt(name), "r"));
          } catch {
            if (!(flags & capi.SQLITE_OPEN_WAL) || existsSync(pathAt(name))) return capi.SQLITE_CANTOPEN;
          }
          wasm.pokePtr(file, io.pointer);
          return flagsAt ? answer(flagsAt, capi.SQLITE_OPEN_READONLY) : OK;
        },
        xAccess: (_system, name, _flags, at) =>
          answer(at, statSync(pathAt(name), { throwIfNoEntry: false })?.size ? 1 : 0),
        xFullPathname: (_system, name, length, at) =>
          wasm.cstrncpy(at, name, length) < length ? OK : capi.SQLITE_CANTOPEN,
        xDelete: () => capi.SQLITE_READONLY,
      },
    },
  });
}
