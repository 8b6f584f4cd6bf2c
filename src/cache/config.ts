import type { Origin } from "../config/origin.ts";
import type { Config, Profile } from "../config/types.ts";
import type { WatchedFile } from "../config/watched-file.ts";
import { serverFile } from "../home/files.ts";
import type { DerivedFiles } from "./derived.ts";

// Checking a config is a quarter of a start, so the outcome is stored. An upstream may hold a secret, which must not be
// copied. So each of its strings is stored as its place in the config's text.

const MAX_TEXT_CHARS = 1024 * 1024;
/** With a prime near a power of two, a change of two characters could leave the remainder as it was. */
const PRIME = 0x9e3779b97f4a7c55n;
const CHECKSUM_CHARS = 16;
const STRING = /"((?:[^"\\]|\\.)*)"(:?)/g;
/** JSON as `stringify` writes it has no line break. */
const PLACE = /\n(\d+) (\d+)\n/g;

type Stored = Omit<Config, "profiles"> & { profiles?: [string, Profile][] };

/** What `validate` gives for the file, which it is spared if an earlier start has seen the same text. */
export function cachedConfig(file: WatchedFile, origin: Origin, validate: () => Config, files: DerivedFiles): Config {
  const { content: text, path } = file;
  if (typeof text !== "string" || text.length > MAX_TEXT_CHARS) return validate();
  const sources = `${path} ${checksumOf(Buffer.from(text))}`;
  const latest = serverFile(origin, "derived", "config", "checked");
  const stored = files.read(latest, sources, (bytes) => {
    // A damaged rule may still be valid JSON.
    const packed = bytes.subarray(CHECKSUM_CHARS);
    const isIntact = bytes.toString("latin1", 0, CHECKSUM_CHARS) === checksumOf(packed);
    return isIntact ? unpackConfig(packed.toString(), text) : undefined;
  });
  if (stored) return stored;
  const config = validate();
  const packed = packConfig(config, text);
  if (packed) files.write(latest, sources, () => Buffer.from(checksumOf(Buffer.from(packed)) + packed));
  return config;
}

/** Undefined for a config that could not be made whole again from this and its text. */
export function packConfig({ servers, profiles, ...rest }: Config, text: string): string | undefined {
  if (rest.serve || rest.dependsOnOrigin || rest.broken.length > 0) return undefined;
  let isWhole = true;
  const asPlace = (literal: string, inner: string, isKey: string): string => {
    const start = isKey ? 0 : text.indexOf(inner);
    isWhole &&= start >= 0;
    return isKey ? literal : `"\n${start} ${start + inner.length}\n"`;
  };
  const packed = servers.map(({ upstream, ...settings }) => {
    return `{"upstream":${JSON.stringify(upstream).replace(STRING, asPlace)},${JSON.stringify(settings).slice(1)}`;
  });
  const others = JSON.stringify({ ...rest, profiles: profiles && [...profiles] });
  return isWhole ? `{"servers":[${packed.join(",")}],${others.slice(1)}` : undefined;
}

export function unpackConfig(packed: string, text: string): Config {
  const { profiles, ...rest }: Stored = JSON.parse(packed.replace(PLACE, (_, start, end) => text.slice(+start, +end)));
  return profiles ? { ...rest, profiles: new Map(profiles) } : rest;
}

/** The remainder of the bytes as one number, which is far quicker at a start than any loop of ours. */
function checksumOf(bytes: Buffer): string {
  return (BigInt(`0x1${bytes.toString("hex")}`) % PRIME).toString(16).padStart(CHECKSUM_CHARS, "0");
}
