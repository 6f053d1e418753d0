import type { RequestView } from "../fold/views.ts";

const PURPOSES = { fixUp: "Fix-up", update: "Update", occurrence: "Scheduled run" };

/** What to call a task, or a request that an agent asked for. Others have only their type. */
export function titleOf({ task, asked }: Pick<RequestView, "task" | "asked">): string | undefined {
  return asked ? `${PURPOSES[asked.purpose]} ${asked.slot}` : task?.title;
}
