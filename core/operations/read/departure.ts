import { isUnsettled } from "../../fold/rules.ts";
import type { Kind, Stored } from "../../records/types.ts";
import { plural } from "../../text/plural.ts";
import { read } from "../operation.ts";
import { didOf } from "../resolve.ts";

/** The kinds that people think of as work. The rest are counted together. */
const NOUNS: Partial<Record<Kind, string>> = {
  project: "project",
  goal: "goal",
  artifactRequest: "request",
  artifact: "artifact",
  review: "review",
  message: "message",
};

function tally(records: Stored[]): string {
  const groups = Map.groupBy(records, ({ kind }) => NOUNS[kind] ?? "other record");
  return [...Object.values(NOUNS), "other record"].filter((noun) => groups.has(noun))
    .map((noun) => plural(groups.get(noun)!.length, noun)).join(", ");
}

export const previewDeparture = read({
  summary: "Says what retiring or removing a member would keep and drop. It changes nothing.",
  input: ({ z, text }) => ({ actor: text, retire: z.boolean() }),
  notIn: { mcp: "an assistant can neither retire nor remove anyone" },
  async run(context, { actor, retire }) {
    const { index, nameOf } = context;
    const { planDeparture } = await import("../../actions/departure.ts");
    const [did, me] = [await didOf(context, actor), context.me()];
    const plan = planDeparture({ bus: await context.openBus(), actor: me }, { did, retire });
    const { retired, own, kept, alsoRemoved, regrants } = plan;
    const staying = new Set(kept);
    const dropped = own.filter((record) => !staying.has(record));
    const orphans = dropped.filter(({ kind }) => kind === "artifact")
      .flatMap(({ uri }) => index.artifact(uri)?.reviews ?? []).filter((it) => it.author !== did);
    const pending = index.requests({ states: ["open", "waiting", "parked"] }).filter(isUnsettled);
    const stopped = retired && did !== me.did ? [] : pending.filter(({ author }) => author === did);
    const stranded = pending.filter(({ author, assignee }) => assignee === did && author !== did);
    const names = (dids: string[]): string => dids.map(nameOf).join(", ");
    const effects = [
      own.length === 0 && "Nothing was written that could be kept.",
      dropped.length > 0 && `Goes: ${tally(dropped)}.`,
      orphans.length > 0 &&
      `Goes with their artifacts: ${plural(orphans.length, "review")} by others.`,
      kept.length > 0 &&
      `Stays, ${retired ? "as it is now" : "since others' work stands on it"}: ${tally(kept)}.`,
      stopped.length > 0 && `Will not run: ${plural(stopped.length, "unfinished request")}.`,
      stranded.length > 0 &&
      `Must be asked again: ${plural(stranded.length, "request")} assigned to them.`,
      regrants.length > 0 &&
      `Added by them, and now by you: ${names(regrants.map((it) => it.subject))}.`,
      alsoRemoved.length > 0 &&
      `Members only by their grants, and so retired with their work kept: ${names(alsoRemoved)}.`,
    ].filter((line) => line !== false);
    const counts = { dropped: dropped.length, kept: kept.length };
    return { did, leaving: did === me.did, retired, ...counts, alsoRemoved, effects };
  },
});
