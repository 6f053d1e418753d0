/** Such as "Mon, 4 Jan 2027, 09:00 CET". */
export function inZone(instant: string, timeZone: string): string {
  return new Date(instant).toLocaleString("en-GB", {
    ...{ timeZone, weekday: "short", day: "numeric", month: "short", year: "numeric" },
    ...{ hour: "2-digit", minute: "2-digit", timeZoneName: "short" },
  });
}
