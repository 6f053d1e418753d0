import type { Wait } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import { derivedKey } from "../../core/records/id.ts";
import { nextDay } from "../decide/budget.ts";
import type { Context } from "./context.ts";
import { stalledText } from "./messages.ts";
import type { Outbox } from "./outbox.ts";
import type { Space } from "./space.ts";

/** Nobody else takes an assigned request, so its author is told when it waits on the operator. */
export class Stalls {
  private readonly told = new Set<string>();
  private dayEnd = 0;

  constructor(
    private readonly context: Context,
    private readonly spaces: Map<string, Space>,
    private readonly outbox: Outbox,
  ) {}

  /** Posts at most once a day for each author in each thread, however long the backlog is. */
  announce(waits: Wait[], now: number): void {
    if (nextDay(now) !== this.dayEnd) this.told.clear();
    this.dayEnd = nextDay(now);
    for (const wait of waits.filter(({ attention }) => attention)) {
      const space = this.spaces.get(wait.space)!;
      const request = space.unready ? undefined : space.index.request(wait.request);
      const worker = request && space.workers.find(({ did }) => did === request.assignee);
      if (!request || !worker) continue;
      const { target, author } = request;
      const topic = [worker.did, target, author].join(" ");
      if (this.told.has(topic)) continue;
      this.told.add(topic);
      const key = derivedKey("stalled", target, author, String(this.dayEnd));
      const input = { target, body: stalledText(request), mentions: [author], key };
      const { actor } = this.context.profiles.get(worker.profile)!;
      try {
        this.outbox.post(space, { actor, parcel: { kind: "notice", input }, subject: request });
      } catch (error) {
        this.context.log.warn(`Could not tell ${author}: ${messageOf(error)}`);
      }
    }
  }
}
