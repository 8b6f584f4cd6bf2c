import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadConfig } from "../../src/config/load.ts";
import { testOrigin } from "../support/origin.ts";

/** Writes text or bytes as they are, and anything else as indented JSON. */
export function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  const isRaw = typeof content === "string" || Buffer.isBuffer(content);
  writeFileSync(file, isRaw ? content : JSON.stringify(content, null, 2));
  return file;
}

export function newFolder() {
  return mkdtempSync(join(tmpdir(), "config-"));
}

export function load(content) {
  return loadConfig(write(join(newFolder(), "c.json"), content), testOrigin());
}

export function names(config) {
  return config.servers.map(({ name }) => name);
}
