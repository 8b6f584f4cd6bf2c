import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonNode } from "../../config/jsonc.ts";
import type { Origin } from "../../config/origin.ts";
import { readDocument } from "../files/document.ts";
import { userFolder, xdgFolder } from "../folders.ts";
import { filesAt } from "./mentions.ts";

/** Parses the files that exist. */
export function parseFiles(files: string[]): JsonNode[] {
  return files.filter(existsSync).map((file) => readDocument(file).root);
}

/** The paths that exist, of each name in each folder. */
export function pathsIn(folders: string[], ...names: string[]): string[] {
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(existsSync);
}

/** The files that a shell starts with. An alias there may give a host rules on its command line. */
export function shellFiles(origin: Origin): string[] {
  const posix = [".profile", ".bash_profile", ".bashrc", ".bash_aliases", ".zshenv", ".zprofile", ".zshrc"];
  // OneDrive takes Documents into its own folder.
  const documents = pathsIn([origin.userHome, userFolder("OneDrive", "OneDrive", origin)], "Documents");
  const shells = process.platform === "win32" ? pathsIn(documents, "PowerShell", "WindowsPowerShell") : [];
  return [
    ...pathsIn([...new Set([origin.userHome, userFolder("ZDOTDIR", "", origin)])], ...posix),
    ...pathsIn([join(xdgFolder(origin), "fish")], "config.fish", "conf.d", "functions"),
    ...pathsIn([...shells, join(xdgFolder(origin), "powershell")], "profile.ps1", "Microsoft.PowerShell_profile.ps1"),
  ];
}

/** The TOML files at any depth below these paths. */
export function parseTomlAt(paths: string[]): JsonNode[] {
  return parseFiles(paths.flatMap(filesAt).filter((file) => file.endsWith(".toml")));
}
