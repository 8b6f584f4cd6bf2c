import { afterEach, expect, test, vi } from "vitest";
import { makePlan } from "../../src/import/plan.ts";
import { FILES, machine } from "./machine.ts";

/** What `reg` or `plutil` prints for each key or file. With null, it is there but cannot be read. */
const device = vi.hoisted(() => ({ policies: {}, programs: [] }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const existsSync = (path) =>
    /^.(Library.Managed Preferences|mnt.c)\b/.test(path)
      ? [...Object.keys(device.policies), ...device.programs].includes(path.replaceAll("\\", "/"))
      : fs.existsSync(path);
  return { ...fs, existsSync };
});

vi.mock("node:child_process", async (original) => ({
  ...(await original()),
  spawnSync(_program, args) {
    const key = args[0] === "query" ? args[1] : args.at(-1).replaceAll("\\", "/");
    if (key in device.policies) return { status: device.policies[key] === null ? 1 : 0, stdout: device.policies[key] };
    if (key.split("\\").length > 3) return { status: 1, stdout: "" };
    const subkeys = Object.keys(device.policies).filter((each) => each.startsWith(key));
    return { status: 0, stdout: `\r\n${subkeys.join("\r\n")}\r\n` };
  },
}));

const PLATFORM = process.platform;
const setPlatform = (value) => Object.defineProperty(process, "platform", { value });
afterEach(() => setPlatform(PLATFORM));

const SERVERS = { db: { command: "db-server" }, mail: { command: "mail-server" } };
const CLAUDE = { [FILES["claude-code"]]: { mcpServers: SERVERS } };
const CODEX = { [FILES.codex]: '[mcp_servers.db]\ncommand = "db-server"\n[mcp_servers.mail]\ncommand = "mail-server"' };
const DENY = { permissions: { deny: ["mcp__db__drop"] } };
const ALLOW_LIST = '[mcp_servers.mail.identity]\ncommand = "mail-server"';

const plist = (domain, value) => ({ [`/Library/Managed Preferences/${domain}.plist`]: value && JSON.stringify(value) });
function registry(hive, name, values) {
  const key = `HKEY_${hive}\\SOFTWARE\\Policies\\${name}`;
  const lines = Object.entries(values ?? {}).map(
    ([value, data]) => `    ${value}    REG_SZ    ${typeof data === "string" ? data : JSON.stringify(data, null, 4)}`,
  );
  return { [key]: values && ["", key, ...lines, "    Other    REG_DWORD    0x1", "", `${key}\\Sub`, ""].join("\r\n") };
}
const claudeKey = (settings, hive = "LOCAL_MACHINE") =>
  registry(hive, "ClaudeCode", settings && { Settings: settings });

test.each([
  ["no policy", "win32", CLAUDE, {}, []],
  ["a rule by MDM", "darwin", CLAUDE, plist("com.anthropic.claudecode", DENY), ["db"], "claudecode.plist"],
  [
    "a profile that cannot be read",
    "darwin",
    CLAUDE,
    plist("com.anthropic.claudecode", null),
    ["db", "mail"],
    "cannot be read",
  ],
  ["a rule in the machine's registry", "win32", CLAUDE, claudeKey(DENY), ["db"], "HKEY_LOCAL_MACHINE"],
  ["a rule in the user's registry", "win32", CLAUDE, claudeKey(DENY, "CURRENT_USER"), ["db"], "HKEY_CURRENT_USER"],
  ["a policy about other things", "win32", CLAUDE, claudeKey({ permissions: { deny: ["Bash"] } }), []],
  ["a key that cannot be read", "win32", CLAUDE, claudeKey(null), ["db", "mail"], "cannot be read"],
  [
    "a garbled name",
    "win32",
    CLAUDE,
    claudeKey({ deniedMcpServers: [{ serverName: "\uFFFD" }] }),
    ["db", "mail"],
    "denies",
  ],
  ["a policy helper", "win32", CLAUDE, claudeKey({ policyHelper: { path: "x" } }), ["db", "mail"], "this program"],
  [
    "a rule that WSL inherits",
    "linux",
    CLAUDE,
    claudeKey({ ...DENY, wslInheritsWindowsSettings: true }),
    ["db"],
    "HKEY",
  ],
  ["a rule that WSL does not inherit", "linux", CLAUDE, claudeKey(DENY), []],
  [
    "Codex's list by MDM",
    "darwin",
    CODEX,
    plist("com.openai.codex", { requirements_toml_base64: btoa(ALLOW_LIST) }),
    ["db", "mail"],
    "managed here",
  ],
  [
    "Codex's other settings by MDM",
    "darwin",
    CODEX,
    plist("com.openai.codex", { config_toml_base64: btoa("a = 1") }),
    [],
  ],
  [
    "Codex's list from the account",
    "linux",
    {
      ...CODEX,
      ".codex/cloud-config-bundle-cache.json": {
        signed_payload: { bundle: { requirements_toml: { enterprise_managed: [{ contents: ALLOW_LIST }] } } },
      },
    },
    {},
    ["db", "mail"],
    "managed here",
  ],
  [
    "VS Code's list",
    "win32",
    { "AppData/Roaming/Code/User/mcp.json": { servers: SERVERS } },
    registry("LOCAL_MACHINE", "Microsoft\\VSCode", { ChatDeniedMcpServers: [{ serverName: "db" }] }),
    ["db", "mail"],
    "this list",
  ],
  [
    "VS Code's limit to a registry",
    "win32",
    { "AppData/Roaming/Code/User/mcp.json": { servers: SERVERS } },
    registry("LOCAL_MACHINE", "Microsoft\\VSCode", { ChatMCP: "registry" }),
    ["db", "mail"],
    "registry's servers",
  ],
  [
    "a PowerShell profile in OneDrive",
    "win32",
    { ...CLAUDE, "OneDrive/Documents/PowerShell/profile.ps1": "function c { claude --disallowedTools mcp__db__drop }" },
    {},
    ["db"],
    "profile.ps1",
  ],
])("%s, on %s", (_, platform, files, policies, staying, reason = "") => {
  const box = machine();
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  Object.assign(device, { policies, programs: ["/mnt/c/Windows/System32/reg.exe"] });
  const origin = box.origin();
  setPlatform(platform);
  const [{ stays, moves }] = makePlan({ hosts: [] }, origin).hosts;
  expect(stays).toEqual(staying.map((name) => ({ name, reason: expect.stringContaining(reason) })));
  expect(moves).toHaveLength(2 - staying.length);
});
