// Reads and changes `--only` and `--profile` in a host's entry for the gateway.

import { splitNames } from "../config/select.ts";
import { takeOption } from "../config/self-entry.ts";
import type { Values } from "./files/document.ts";

/** The names after `--only`. */
export function onlyOf(entry: Values): string[] | undefined {
  return splitNames(splitOption(entry, "--only").value);
}

export function profileOf(entry: Values): string | undefined {
  return splitOption(entry, "--profile").value;
}

/** With `undefined`, the option is taken away. */
export function withOnly(entry: Values, names: string[] | undefined): Values {
  return withOption(entry, "--only", names && [...new Set(names)].join(","));
}

export function withProfile(entry: Values, name: string | undefined): Values {
  return withOption(entry, "--profile", name);
}

function withOption(entry: Values, option: string, wanted: string | undefined): Values {
  const { key, rest, value } = splitOption(entry, option);
  return value === wanted ? entry : { ...entry, [key]: wanted === undefined ? rest : [...rest, option, wanted] };
}

function splitOption(entry: Values, option: string): { key: string; rest: string[]; value: string | undefined } {
  const key = Array.isArray(entry.command) ? "command" : "args";
  return { key, ...takeOption(Array.isArray(entry[key]) ? entry[key].map(String) : [], option) };
}
