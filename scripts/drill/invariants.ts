// What must hold once a drill's daemons have stopped. Each check returns its violations.
import type { TurnView } from "../../core/control/types.ts";
import type { RequestView, TargetView } from "../../core/fold/views.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import type { Replica } from "../../core/replica/replica.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { reservedBranch } from "../../daemon/turn/branch.ts";
import { differingDigests, newcomer } from "./digests.ts";
import { attemptsOf, lostEdits } from "./edits.ts";
import { finalOrphans } from "./orphans.ts";
import type { Conduct } from "./plan.ts";
import { leakedSecrets } from "./secrets.ts";
import type { Site } from "./site.ts";
import type { DrillSpace, Stage } from "./stage.ts";

const CAUSES: Record<Conduct, RegExp> = {
  submit: /The last ended with:\s+(?!unknown)\S/,
  fail: /The last ended with:\s+(?!unknown)\S/,
  ask: /The drill has a question|The last ended with:\s+(?!unknown)\S/,
  decline: /The drill declines|The last ended with:\s+(?!unknown)\S/,
};

export async function checkInvariants(stage: Stage): Promise<Record<string, string[]>> {
  const { sites, observed } = stage;
  const spaces = Object.values(stage.spaces);
  await using stack = new AsyncDisposableStack();
  const reader = stack.adopt(await newcomer(stage), (workspace) => workspace.close());
  const fresh = await reader.replica(stage.spaces.public.uri);
  const freshDiffers = indexDigest(fresh.index) !== indexDigest(stage.spaces.public.index);
  return {
    "no acknowledged write is lost": lostWrites(stage, [fresh, stage.spaces.private.bus.replica]),
    "no finished edit is lost": sites.flatMap((site) => lostEdits(attemptsOf(site))),
    "every request is done, or parked with its cause": spaces.flatMap((s) => unsettled(stage, s)),
    "each has at most one counted terminal record": spaces
      .flatMap(({ index }) =>
        [...index.goals(), ...index.space().projects].map(({ uri }) => index.target(uri)!)
      )
      .flatMap(doubleResults),
    "each has at most one pull request": spaces.flatMap(doublePulls),
    "all digests agree": [
      ...await differingDigests(stage),
      ...freshDiffers ? ["a new reader differs from the founder in the public space"] : [],
    ],
    "nothing is orphaned": [
      ...observed.orphans,
      ...await finalOrphans(stage),
      ...sites.flatMap((site) =>
        turnsOf(site, { live: true }).map(({ id, state }) =>
          `${site.name} left turn ${id} ${state}`
        )
      ),
    ],
    "no secret is in any log or record": await leakedSecrets(stage),
    "a daemon past the clock bound claims nothing": observed.clock,
    "every daemon recovers by itself": [
      ...sites.flatMap(({ name, crashes }) => crashes.map((crash) => `${name} crashed: ${crash}`)),
      ...observed.recovery,
    ],
  };
}

/** From the ledger of a daemon that has stopped. */
export function turnsOf({ machine }: Site, { live = false } = {}): TurnView[] {
  const ledger = new Ledger(machine.dataDir);
  try {
    return ledger.turns.list({ live, limit: -1 });
  } finally {
    ledger.close();
  }
}

/** A write is acknowledged to a human by its action, and to an agent by the sidecar. */
function lostWrites({ acknowledged, sites }: Stage, replicas: Replica[]): string[] {
  const cidOf = (uri: string): string | undefined =>
    replicas.map((replica) => replica.record(uri)?.cid).find(Boolean);
  const lost = acknowledged.filter(({ uri, cid }) => cidOf(uri) !== cid).map(({ uri }) =>
    `${uri} is gone`
  );
  for (const site of sites) {
    for (const [, uri] of site.log.matchAll(/ Wrote the \w+ (at:\S+)/g)) {
      if (!cidOf(uri)) lost.push(`${uri}, which ${site.name} wrote, is gone`);
    }
    const turns = new Map(turnsOf(site).map((turn) => [turn.id, turn]));
    for (const [, id] of site.log.matchAll(/ Turn (\d+) submitted/g)) {
      const { state, result, request } = turns.get(Number(id)) ?? {};
      const overtaken = state === "kept" &&
        replicas.some(({ index }) => (index.request(request!.uri)?.state ?? "open") !== "open");
      if (overtaken || (result && cidOf(result.uri) === result.cid)) continue;
      lost.push(
        `turn ${id} of ${site.name} submitted, but is ${state ?? "unknown"} with no record`,
      );
    }
  }
  return lost;
}

function unsettled({ conducts }: Stage, { index }: DrillSpace): string[] {
  return index.requests().flatMap(({ uri, state, question, author, type }) => {
    const conduct = conducts.get(uri) ?? "submit";
    if (state === "done") return [];
    // An agent retracts its review request when another's came first.
    if (state === "retracted" && type === "review" && index.member(author)?.kind === "agent") {
      return [];
    }
    if (state !== "parked" && state !== "declined") return [`${uri} is ${state}`];
    const body = question && index.message(question.uri)?.body;
    return CAUSES[conduct].test(body ?? "") ? [] : [`${uri} is ${state} with no cause: ${body}`];
  });
}

/** Two operators may both finish a request, but one result counts, and neither writes two. */
export function doubleResults({ requests, units, messages }: TargetView): string[] {
  const artifacts = units.flatMap(({ versions, duplicates }) => [...versions, ...duplicates]);
  const records = [...artifacts, ...artifacts.flatMap(({ reviews }) => reviews)];
  return requests.flatMap(({ uri, duplicates }: RequestView) => {
    const results = [
      ...records.filter(({ request }) => request?.uri === uri),
      ...messages.filter(({ answers, re, flags }) =>
        (flags.includes("declined") ? re : answers)?.uri === uri
      )
        .map((message) => ({
          ...message,
          duplicate: duplicates.some((d) => d.uri === message.uri),
        })),
    ];
    const counted = results.filter(({ duplicate }) => !duplicate).length;
    const authors = new Set(results.map(({ author }) => author));
    return [
      ...counted > 1 ? [`${uri} has ${counted} counted results`] : [],
      ...authors.size < results.length ? [`one agent wrote two results for ${uri}`] : [],
    ];
  });
}

function doublePulls({ index, repository }: DrillSpace): string[] {
  return index.requests({ type: "implementation" }).flatMap((request) => {
    const pulls = repository.pulls.filter(({ head }) => head === reservedBranch(request));
    if (pulls.length > 1) return [`${request.uri} has ${pulls.length} pull requests`];
    const artifact = request.state === "done" ? index.artifact(request.result!.uri) : undefined;
    return artifact && (!artifact.pr || artifact.pr !== pulls[0]?.url)
      ? [`${artifact.uri} does not name its request's pull request`]
      : [];
  });
}
