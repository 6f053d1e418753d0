import { RadialError } from "../errors.ts";
import { SPACE_PARTITION } from "../fold/partition.ts";
import { nameKey } from "../fold/rules.ts";
import type { Records, Ref } from "../records/types.ts";
import { labelSet, requiredPhrase } from "./fields.ts";
import { findProject } from "./lookup.ts";
import { type ActionContext, indexOf, requireMember, supersede, writeOne } from "./write.ts";

export type ViewInput = Omit<Records["savedView"], "space" | "deleted" | "createdAt">;

/** Saving a name again edits that view. */
export async function saveView(context: ActionContext, input: ViewInput): Promise<Ref> {
  const { name, labels = [], state = "live", project, stage, layout } = input;
  const search = input.search?.trim() || undefined;
  if (project !== undefined) findProject(indexOf(context), project);
  const filter = { labels: labelSet(labels), state, project, search, stage };
  return await writeView(context, { name, ...filter, layout });
}

/** Writes a tombstone: deleting the record would bring back the version before it. */
export async function deleteView(context: ActionContext, { name }: { name: string }): Promise<Ref> {
  const own = indexOf(context).space().views.filter((view) => view.author === context.actor.did);
  if (!own.some((view) => nameKey(view.name) === nameKey(name))) {
    throw new RadialError(`you have no view named "${name}"; see \`radial view list\``);
  }
  return await writeView(context, { name, deleted: true });
}

function writeView(context: ActionContext, view: ViewInput & { deleted?: true }): Promise<Ref> {
  requireMember(indexOf(context), context.actor);
  const name = requiredPhrase(view.name, "name");
  const createdAt = supersede(
    context,
    SPACE_PARTITION,
    "savedView",
    ({ did, value }) => did === context.actor.did && nameKey(value.name) === nameKey(name),
  );
  return writeOne(context, "savedView", { ...view, name, createdAt });
}
