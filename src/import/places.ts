import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Where desktop applications keep their settings. */
export function applicationFolder(): string {
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support");
  return process.platform === "win32" ? process.env.APPDATA || join(homedir(), "AppData/Roaming") : xdgFolder();
}

export function xdgFolder(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** Where programs keep their settings that follow Linux on macOS. */
export function portableFolder(): string {
  return process.platform === "win32" ? applicationFolder() : xdgFolder();
}

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** A packaged Windows application has its own copy of %APPDATA%. */
export function packagedFolders(name: string): string[] {
  const packages = join(process.env.LOCALAPPDATA ?? "", "Packages");
  if (process.platform !== "win32" || !existsSync(packages)) return [];
  return readdirSync(packages)
    .filter((folder) => folder.startsWith(`${name}_`))
    .map((folder) => join(packages, folder, "LocalCache/Roaming"));
}

/** Where an administrator puts a program's settings. */
export function managedFolder(name: string, linuxName: string): string {
  if (process.platform === "darwin") return join("/Library/Application Support", name);
  if (process.platform !== "win32") return join("/etc", linuxName);
  const { ProgramFiles = "C:\\Program Files", ProgramData = "C:\\ProgramData" } = process.env;
  return [join(ProgramFiles, name), join(ProgramData, name)].find(existsSync) ?? join(ProgramData, linuxName);
}
