import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Origin } from "../config/origin.ts";

/** The folder that a variable names, or else `fallback` in the user's home. */
export function userFolder(variable: string, fallback: string, { env, cwd, userHome }: Origin): string {
  return resolve(cwd, env[variable] || join(userHome, fallback));
}

/** Where desktop applications keep their settings. */
export function applicationFolder(origin: Origin): string {
  return process.platform === "darwin" ? join(origin.userHome, "Library/Application Support") : portableFolder(origin);
}

/** The `User` folders of VS Code and of its Insiders build. */
export function vsCodeFolders(origin: Origin): string[] {
  return ["Code", "Code - Insiders"].map((name) => join(applicationFolder(origin), name, "User"));
}

export function xdgFolder(origin: Origin): string {
  return userFolder("XDG_CONFIG_HOME", ".config", origin);
}

/** The same for programs that use Linux's folder on macOS too. */
export function portableFolder(origin: Origin): string {
  return process.platform === "win32" ? userFolder("APPDATA", "AppData/Roaming", origin) : xdgFolder(origin);
}

/** A packaged Windows application has its own copy of %APPDATA%. */
export function packagedFolders(name: string, origin: Origin): string[] {
  const packages = join(userFolder("LOCALAPPDATA", "AppData/Local", origin), "Packages");
  if (process.platform !== "win32" || !existsSync(packages)) return [];
  return readdirSync(packages)
    .filter((folder) => folder.startsWith(`${name}_`))
    .map((folder) => join(packages, folder, "LocalCache/Roaming"));
}

/** Where an administrator puts a program's settings. */
export function managedFolder(name: string, linuxName: string, { env }: Origin): string {
  if (process.platform === "darwin") return join("/Library/Application Support", name);
  if (process.platform !== "win32") return join("/etc", linuxName);
  const { ProgramFiles = "C:\\Program Files", ProgramData = "C:\\ProgramData" } = env;
  return [join(ProgramFiles, name), join(ProgramData, name)].find(existsSync) ?? join(ProgramData, linuxName);
}
