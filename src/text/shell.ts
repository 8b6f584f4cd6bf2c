/** One word for the shell. It may come from a server or a user, and must stay text. */
export function quoted(word: string): string {
  if (/^[\w./:-]+$/.test(word)) return word;
  // cmd.exe and PowerShell have no common way to escape these.
  if (process.platform === "win32") return `"${word.replace(/["%!$`\u201c-\u201e]/g, "_")}"`;
  return `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** The option that a command needs to reach the files of one user of `serve`, after a space. */
export function userOption(user: string | undefined): string {
  return user === undefined ? "" : ` --user=${quoted(user)}`;
}
