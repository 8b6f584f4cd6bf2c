// Dates and times as ISO 8601 and SQL write them. One moment has many spellings, which as text are in no order.

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d+))?)? ?(Z|UTC|([+-])(\d\d):?(\d\d)?)?)?$/;

/** Negative, zero or positive, if both are dates. Where one names no zone, it is taken to be in the other's. */
export function compareDates(a: string, b: string): number | undefined {
  const x = DATE_TIME.exec(a);
  const y = x && DATE_TIME.exec(b);
  if (!x || !y) return undefined;
  const inUtc = Boolean(x[5] && y[5]);
  const [first, second] = [spelt(x, inUtc), spelt(y, inUtc)];
  return first < second ? -1 : first > second ? 1 : 0;
}

/** A date in a spelling that sorts as text. Any other text stays as it is. */
export function sortableDate(text: string): string {
  const parts = DATE_TIME.exec(text);
  return parts ? spelt(parts, true) : text;
}

function spelt(parts: RegExpExecArray, inUtc: boolean): string {
  const [, day, time = "00:00", seconds = ":00", fraction = "", , sign, hours, minutes = "0"] = parts;
  const offsetMs = inUtc && sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000 : 0;
  const moved = offsetMs ? new Date(Date.parse(`${day}T${time}Z`) - offsetMs).toJSON()?.slice(0, 16) : undefined;
  // Joined, it is one string in memory, where a template would keep its parts.
  return [moved ?? `${day}T${time}`, seconds, fraction.replace(/0+$/, "")].join("");
}
