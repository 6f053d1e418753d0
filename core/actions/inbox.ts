import { RadialError } from "../errors.ts";
import type { InboxItem } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import type { Ref } from "../records/types.ts";
import { type ActionContext, indexOf, placement, requireMember, writeOne } from "./write.ts";

/** Takes the actor's items about one record out of their inbox, on each of their machines. */
export async function dismiss(context: ActionContext, about: InboxItem[]): Promise<Ref> {
  const index = indexOf(context);
  requireMember(index, context.actor);
  const items = about.flatMap(({ key }) => key ?? []);
  if (items.length === 0) {
    throw new RadialError(
      "only a mention, a failure or an undelivered message can be dismissed; act on this item instead",
    );
  }
  const key = { rkey: derivedKey(about[0].target, ...items), mode: "put" } as const;
  return await writeOne(context, "dismissal", { ...placement(index, about[0].target), items }, key);
}
