import { delayOf } from "../delay.ts";
import { read, upTo } from "../operation.ts";
import { placeFilter } from "../resolve.ts";

/** A daemon that runs asks within moments. */
const OVERDUE_AFTER_MS = 60_000;

export const listSchedules = read({
  summary: "Recurring requests, the newest first, with each one's last run and next time. " +
    "`why` says what holds one up.",
  input: ({ z, place, limit }) => ({
    ...place,
    all: z.boolean().optional().describe("Include those that are removed or spent"),
    limit,
  }),
  refs: ["goal", "project"],
  async run(context, query) {
    const { index } = context;
    const { target, project } = placeFilter(index, query);
    const now = Date.now();
    const wanted = index.schedules().filter((it) =>
      (query.all || !["removed", "spent"].includes(it.state)) &&
      it.project === (project ?? it.project) &&
      it.allowance.target === (target ?? it.allowance.target)
    );
    // Every goal's page asks, and few goals have a schedule.
    const cron = wanted.length > 0 ? await import("../../cron.ts") : undefined;
    return upTo(query.limit, (limit) =>
      wanted.slice(0, limit).map((schedule) => {
        const { state, since, last } = schedule;
        const after = state === "active" ? Date.parse(since) : now;
        const next = ["active", "busy"].includes(state)
          ? cron!.nextTime(schedule, after)
          : undefined;
        const run = state === "busy" && last && index.request(last.uri);
        const held = run && delayOf(context, run);
        let why: string | undefined;
        if (state === "paused") why = "its goal is closed; it goes on if that is reopened";
        else if (held && held.attention) why = `its last run waits: ${held.text}`;
        else if (state === "active" && next === undefined) why = "its times cannot be read here";
        else if (now > (next ?? now) + OVERDUE_AFTER_MS) {
          why = "it is overdue; it runs once when a daemon that takes this work is back";
        }
        return {
          ...schedule,
          next: next === undefined ? undefined : new Date(next).toISOString(),
          why,
        };
      }));
  },
});
