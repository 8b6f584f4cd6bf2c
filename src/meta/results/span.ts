/** A class, an escape or a character, and then how often it may repeat: without end, or up to a number of times. */
const TOKEN =
  /(\[(?:\\.|[^\]\\])*\]|\\(?:u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2}|c[A-Za-z]|\d+|.)|.)(?:([*+]|\{\d+,\})|\{(?:\d+,)?(\d+)\})?/gs;
const TAKES_NO_CHARACTER = /^([()|?^$]|\\[bB])$/;
/** What ends a group, or stands for one. */
const GROUP = /^([)>]|\\[1-9]\d*)$/;

/**
 * Returns a test of whether a match of this regular expression may run through the whole of a text. It errs towards
 * yes. A match holds only so many characters that none of its endless repeats can take, so it counts those.
 */
export function spanTest(source: string): (text: string) => boolean {
  const tokens = Array.from(source.matchAll(TOKEN), ([, atom = "", endless, times]) => ({ atom, endless, times }));
  const repeatsGroup = tokens.some(({ atom, endless, times }) => GROUP.test(atom) && (endless || times));
  const repeated = tokens.filter(({ atom, endless }) => (endless || repeatsGroup) && !TAKES_NO_CHARACTER.test(atom));
  const most = tokens.reduce((sum, { times = 1 }) => sum + Number(times), 0);
  const other = new RegExp(`(?!${["[]", ...repeated.map(({ atom }) => atom)].join("|")})[^]`, "gi");
  return (text) => {
    other.lastIndex = 0;
    for (let count = 0; count <= most; count++) if (!other.test(text)) return true;
    return false;
  };
}
