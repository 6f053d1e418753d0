const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** A time with no zone is read as UTC, which can put it this far ahead. */
const MAX_AHEAD_MS = 24 * 3_600_000;

const TIME =
  /[ T,]+(?<hour>\d\d?):(?<rest>\d\d(?::\d\d(?:\.\d+)?)?) ?(?<half>[AP]M)? ?(?:Z|UTC|GMT)?(?<zone>[+-]\d\d:?\d\d)?(?: \(.*\))?$/;
/** ISO 8601, Jira's 20/Jan/25 and Linear's Wed May 13 2026. */
const FORMS = [
  /^(?<year>\d{4})[-/](?<month>\d\d)[-/](?<day>\d\d)/,
  /^(?<day>\d\d?)[-/ ](?<month>[a-z]{3})[-/ ](?<year>\d\d|\d{4})/,
  /^(?:[a-z]{3} )?(?<month>[a-z]{3}) (?<day>\d\d?),? (?<year>\d{4})/,
].map((day) => new RegExp(day.source + TIME.source, "i"));

/** Nothing unless it is surely one moment in the past. 01/02/2025 could be either of two days. */
export function momentOf(text: string): string | undefined {
  const found = FORMS.map((form) => form.exec(text.replace(/\s+/g, " "))?.groups).find(Boolean);
  if (!found) return undefined;
  const { year, month, day, hour, rest, half, zone = "Z" } = found;
  const two = (value: string | number): string => String(value).padStart(2, "0");
  const at = Date.parse(
    `${year.padStart(4, "20")}-${two(MONTHS.indexOf(month.toLowerCase()) + 1 || month)}-${
      two(day)
    }` +
      `T${two(half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : hour)}:${rest}` +
      zone.replace(/:?(\d\d)$/, ":$1"),
  );
  return at > 0 && at < Date.now() + MAX_AHEAD_MS ? new Date(at).toISOString() : undefined;
}
