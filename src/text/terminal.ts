export const TERMINAL_CODES: RegExp =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being removed
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[\0-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Text from an upstream, without the escape codes and control characters that would steer a terminal. */
export function printable(text: string): string {
  return text.replace(TERMINAL_CODES, "");
}
