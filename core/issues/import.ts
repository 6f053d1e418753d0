import { importedGoal, planImport, type Planned, requireImporter } from "../actions/import.ts";
import { messageOf, RadialError, UnavailableError } from "../errors.ts";
import { nameKey } from "../fold/rules.ts";
import type { ProjectView } from "../fold/views.ts";
import type { WriteContext } from "../operations/operation.ts";
import { shortId } from "../records/id.ts";
import type { Ref } from "../records/types.ts";
import { pin } from "../records/uri.ts";
import { plural } from "../text/plural.ts";
import { ConsentError, type ImporterName, type Issue, type IssueFilter } from "./issue.ts";
import { allowanceOf, batched } from "./pace.ts";
import { IMPORTERS } from "./registry.ts";

export interface ImportInput extends IssueFilter {
  from: ImporterName;
  source: string;
  url?: string;
  project: ProjectView;
  dryRun?: boolean;
  /** Of a file whose dates do not say so. */
  assumeNewer?: boolean;
  /** The person agrees to publish issues that are not public. */
  consent: boolean;
}

/** Its ref is the project's. */
export interface Imported extends Ref, Record<Planned["change"], number> {
  /** How many wait for the PDS's write limit. The same import goes on with them from `resumeAt`. */
  left: number;
  resumeAt?: string;
  goals: (Pick<Issue, "key" | "title" | "labels" | "state"> & {
    uri: string;
    id: string;
    change: Planned["change"];
  })[];
}

export async function importIssues(context: WriteContext, input: ImportInput): Promise<Imported> {
  const { index, bus, actor, signal, isPrivate } = context;
  const { from, source, url, project, labels, state, dryRun } = input;
  requireImporter(context);
  const found = await IMPORTERS[from].read({
    ...{ source, url, filter: { labels, state }, gitUrl: project.gitUrl, warn: context.warn },
    known: () =>
      index.goals({ project: project.uri, imported: true }).map(({ issue }) => issue!)
        .filter((issue) => fits(issue, { labels, state: "open" })),
    forge: (kind, repository) =>
      context.readForge?.(kind, repository) ?? Promise.reject(
        new RadialError("a forge cannot be read from here; use `radial import`, or import a file"),
      ),
  });
  // A list that shifts while it is paged through can name an issue twice.
  const planned = [...new Map(found.issues.map((issue) => [issue.id, issue])).values()]
    .filter((issue) => found.named || fits(issue, input) || importedGoal(context, issue.id))
    .map((issue) =>
      planImport(context, project.uri, issue, from !== "file" || input.assumeNewer === true)
    );
  const due = planned.filter(({ writes }) => writes.length > 0);
  if (due.length > 0 && !(isPrivate || found.isPublic || input.consent || dryRun)) {
    throw new ConsentError(
      `this would publish ${plural(due.length, "issue")} of ${found.name}, which may not be ` +
        `public, for anyone to read in the public space ${index.space().name}`,
    );
  }

  const allowance = isPrivate || dryRun
    ? { records: Infinity, renewsAt: 0 }
    : allowanceOf(index.recordsBy(actor.did), Date.now());
  // One issue is asked for by hand, and comes out of the share that is left for that.
  let room = found.named ? Infinity : allowance.records;
  const left = new Set(due.filter(({ writes }) => (room -= writes.length) < 0));
  let done = 0;
  for (const batch of dryRun ? [] : batched(due.filter((each) => !left.has(each)))) {
    context.progress?.(`Importing: ${done} of ${due.length}`);
    await bus.write(actor, batch.flatMap(({ writes }) => writes), signal).catch((cause) => {
      if (!(cause instanceof UnavailableError)) throw cause;
      throw new UnavailableError(
        `${
          messageOf(cause)
        }. ${done} of ${due.length} issues are in, and the same import goes on from there`,
        { cause },
      );
    });
    done += batch.length;
  }
  const goals = planned.filter((each) => !left.has(each))
    .map(({ issue: { key, title, labels, state }, goal: uri, change }) => (
      { uri, id: shortId(uri), change, key, title, labels, state }
    ));
  const count = (change: string): number => goals.filter((it) => it.change === change).length;
  return {
    ...pin(project),
    created: count("created"),
    updated: count("updated"),
    unchanged: count("unchanged"),
    older: count("older"),
    undated: count("undated"),
    left: left.size,
    resumeAt: left.size > 0 ? new Date(allowance.renewsAt).toISOString() : undefined,
    goals,
  };
}

function fits(issue: Pick<Issue, "labels" | "state">, { labels, state }: IssueFilter): boolean {
  const carried = issue.labels.map((label) => nameKey(label.trim()));
  return (state === "all" || (state === "open") === (issue.state === "open")) &&
    labels.every((label) => carried.includes(nameKey(label)));
}
