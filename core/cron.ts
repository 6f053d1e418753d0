// A schedule's times. They are wall-clock times in its zone: one that a change to summer time leaves
// out comes when the clocks go forward, and one that a change back repeats comes once.
import { Cron } from "croner";
import { messageOf, UsageError } from "./errors.ts";
import { plural } from "./text/plural.ts";

export interface Timing {
  cron: string;
  timezone: string;
}

function parse({ cron, timezone }: Timing): Cron {
  // The library would take it for the date of a single run.
  if (cron.includes(":")) throw new Error("a colon has no place in one");
  const fields = cron.split(" ").length;
  if (fields !== 5 && !cron.startsWith("@")) throw new Error(`it has ${plural(fields, "field")}`);
  return new Cron(cron, { timezone, mode: "5-part" });
}

/** As it is stored. Without a zone, it is this machine's. */
export function checkTiming(given: { cron: string; timezone?: string }): Timing {
  const cron = given.cron.trim().replace(/\s+/g, " ");
  const timing = { cron, timezone: zoneNamed(given.timezone?.trim()) };
  let problem: string | false;
  try {
    problem = !parse(timing).nextRun() && "no date fits it";
  } catch (error) {
    problem = messageOf(error).replace(/^CronPattern: |\.$/g, "");
  }
  if (!problem) return timing;
  throw new UsageError(
    `${JSON.stringify(cron)} is not a cron expression: ${problem}; give the minute, hour, day, ` +
      "month and weekday, in quotes, such as '0 9 * * mon-fri'",
  );
}

function zoneNamed(timeZone: string | undefined): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new UsageError(
      `${JSON.stringify(timeZone)} is not a time zone; give one such as Europe/Paris or UTC`,
    );
  }
}

/** Nothing if there is none, or if another program wrote a timing that cannot be read. */
export function nextTime(timing: Timing, after: number): number | undefined {
  try {
    return parse(timing).nextRun(new Date(after))?.getTime();
  } catch {
    return undefined;
  }
}

/** The last time that has come by `now`, given `first`, which is one that has. */
export function latestTime(timing: Timing, first: number, now: number): number {
  const times = parse(timing).previousRuns(2, new Date(now + 1000)).map((date) => date.getTime());
  return Math.max(first, ...times.filter((time) => time <= now));
}
