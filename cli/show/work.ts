// The pages for goals and what is filed under them.
import { isLive } from "../../core/claims/lease.ts";
import { describeChoice } from "../../core/claims/rank.ts";
import { runningClaim } from "../../core/claims/running.ts";
import { onTerminal } from "../../core/command/output.ts";
import { commentsOn } from "../../core/fold/comments.ts";
import { describeFixUp } from "../../core/fold/fix-ups.ts";
import { checksState, mergeState } from "../../core/fold/standing.ts";
import type {
  ArtifactSummary,
  ArtifactView,
  Delivery,
  GoalSummary,
  GoalView,
  MessageView,
  Provenance,
  RequestView,
  ReviewView,
  TargetView,
} from "../../core/fold/views.ts";
import { delayOf, isStalled } from "../../core/operations/delay.ts";
import type { GraphNode } from "../../core/operations/graph.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { costOf, dollars } from "../../core/text/money.ts";
import { plural } from "../../core/text/plural.ts";
import { titleOf } from "../../core/text/request-title.ts";
import { firstLine, withoutEscapes } from "../../core/text/terminal.ts";
import { nameOf } from "../people.ts";
import { describeAttempt } from "./attempts.ts";
import { changedTestsSection, commentsSection, filesSection, findingText } from "./change.ts";
import { graphSection, proposalSection } from "./graph.ts";
import { byline, heading, item, page, quoted, section } from "./layout.ts";
import { doingOf, progressLines, workerOf } from "./progress.ts";

const FAILED_CHECK_LINES = 20;

export type ShownTarget = TargetView & { earlierMessages: number };

/** A person is told that a goal is held up. A script gets the stage that `--stage` takes. */
export function stageOf(index: SpaceIndex, goal: GoalSummary): string {
  return onTerminal() && isStalled({ index, nameOf }, goal) ? "waiting" : goal.stage;
}

export function goalPage(
  index: SpaceIndex,
  goal: GoalView,
  target: ShownTarget & { graph: GraphNode[] },
): string {
  return page(
    heading(goal.title, {
      id: goal.id,
      state: `${goal.state} (${goal.disposition ?? stageOf(index, goal)})`,
      project: index.project(goal.project)?.name,
      labels: goal.labels.join(", "),
      author: byline(goal),
      spend: spendOf(goal),
      issue: goal.issue?.url ?? goal.issue?.key,
      origin: goal.origin && formatRef(goal.origin),
      ref: formatRef(goal),
    }),
    quoted(goal.body),
    goal.issue?.body && section("From the issue", [quoted(goal.issue.body)]),
    graphSection(target.graph),
    ...targetSections(index, target),
  );
}

function spendOf({ spend }: GoalView): string | undefined {
  const { turns, tokens, agents } = spend;
  if (turns === 0) return undefined;
  const shares = agents.map((agent) => `${nameOf(agent.did)} ${costOf(agent)}`).join(", ");
  return `${costOf(spend)}, ${plural(tokens, "token")}, ${plural(turns, "turn")}` +
    (agents.length > 1 ? ` (${shares})` : "");
}

export function targetSections(index: SpaceIndex, target: ShownTarget): string[] {
  const { requests, units, messages, earlierMessages, blessings } = target;
  const artifacts = units.flatMap((unit) => [...unit.versions, ...unit.duplicates]);
  return [
    section(
      "Schedules",
      target.schedules.map(({ id, state, cron, timezone, body }) =>
        item(id, state, cron, timezone, firstLine(body))
      ),
    ),
    section("Requests", requests.map((request) => requestItem(index, request))),
    section("Artifacts", artifacts.map(artifactItem)),
    section("Thread", [
      ...earlierMessages > 0
        ? [
          item(
            `${plural(earlierMessages, "earlier message")} not shown. Raise --limit to see more.`,
          ),
        ]
        : [],
      ...messages.map(messageItem),
    ]),
    section(
      "Guest comments",
      blessings.map((blessing) =>
        `${item(blessing.id, nameOf(blessing.guest), `blessed by ${byline(blessing)}`)}\n` +
        quoted(blessing.body, 4)
      ),
    ),
  ];
}

function requestItem(index: SpaceIndex, request: RequestView): string {
  const { id, type, assignee, body } = request;
  const line = item(
    id,
    type,
    stateOf(request),
    assignee && `for ${nameOf(assignee)}`,
    titleOf(request) ?? firstLine(body),
  );
  const claim = runningClaim(request, index.space().agents, Date.now());
  if (claim) return `${line}\n${progressLines(claim)}`;
  const delay = !request.ended && delayOf({ index, nameOf }, request);
  return delay ? `${line}\n${quoted(delay.text, 4)}` : line;
}

function artifactItem(artifact: ArtifactSummary): string {
  const { id, type, version, duplicate, approval, title, author } = artifact;
  const standing = duplicate ? "duplicate" : artifact.idle ? "idle" : approval;
  return item(
    id,
    `${type} v${version}`,
    standing,
    title,
    `by ${nameOf(author)}`,
    progressOf(artifact),
  );
}

/** How an implementation is doing outside Radial. */
function progressOf(artifact: ArtifactSummary): string {
  const { unchanged, pull } = artifact;
  const checks = checksState(artifact);
  return [
    describeAttempt(artifact),
    unchanged && "nothing changed",
    checks && `checks ${checks}`,
    pull?.ci && `CI ${pull.ci}`,
    mergeState(artifact) === "conflicts" ? "no longer merges cleanly" : pull?.state,
  ].filter(Boolean).join(", ");
}

function messageItem(message: MessageView): string {
  return `${item(message.id, byline(message), message.flags.join(","))}\n${
    quoted(findingText({ ...message.place, body: message.body }), 4)
  }`;
}

/** The agents that say they are on a request. */
export function claimants({ state, claims }: RequestView): string[] {
  if (state !== "open") return [];
  const held = claims.filter((claim) => isLive(claim, Date.now()));
  return [...new Set(held.map((claim) => claim.author))];
}

/** Its state as people read it: an open request that an agent is on is running. */
export function stateOf(request: RequestView): string {
  return !request.ended && claimants(request).length > 0 ? "running" : request.state;
}

export function requestPage(index: SpaceIndex, request: RequestView): string {
  const question = request.question && index.message(request.question.uri);
  const claim = runningClaim(request, index.space().agents, Date.now());
  const describe = (ref?: Ref): string | undefined => ref && describeRef(index, ref);
  return page(
    heading(`${request.type} request for ${request.targetTitle}`, {
      id: request.id,
      state: stateOf(request) + (request.ended ? " (its goal has ended)" : ""),
      why: delayOf({ index, nameOf }, request)?.text,
      author: byline(request),
      assignee: request.assignee && nameOf(request.assignee),
      "claimed by": claim ? workerOf(claim) : claimants(request).map(nameOf).join(", "),
      doing: claim && doingOf(claim),
      wants: describeChoice(request),
      attempt: describeAttempt(request),
      folder: request.folder,
      task: request.task && `${request.task.key}: ${request.task.title}`,
      "asked for": request.asked && `${titleOf(request)}, by ${nameOf(request.asked.by)}`,
      after: request.waitsOn?.map(({ id }) => id).join(", "),
      base: request.base ?? request.baseCommit,
      subject: describe(request.subject),
      revises: describe(request.revises),
      inputs: request.inputs.map(describe).join("; "),
      result: describe(request.result),
      duplicates: request.duplicates.map(describe).join("; "),
      ref: formatRef(request),
    }),
    quoted(request.body),
    question &&
      section(request.state === "declined" ? "Declined" : "Question", [messageItem(question)]),
    request.deliveries &&
      section("Sent to the agent", request.deliveries.map((sent) => deliveryItem(index, sent))),
  );
}

function deliveryItem(index: SpaceIndex, { uri, id, state }: Delivery): string {
  const message = index.message(uri);
  if (message) return messageItem(message);
  return item(id, index.review(uri) ? "a review" : "an edit of the goal", state);
}

/** A record in a few words, with the id to show it by. */
export function describeRef(index: SpaceIndex, ref: Ref): string {
  const artifact = index.artifact(ref.uri);
  if (artifact) return `${artifact.id} (${artifact.type} v${artifact.version}: ${artifact.title})`;
  const review = index.review(ref.uri);
  if (review) return `${review.id} (review: ${review.verdict})`;
  const message = index.message(ref.uri);
  return message ? `${message.id} (message)` : formatRef(ref);
}

export function artifactPage(index: SpaceIndex, artifact: ArtifactView): string {
  const unit = index.unit(artifact.uri)!;
  const { versions } = unit;
  const comments = commentsOn(unit, index.target(artifact.target)!.messages, artifact.version);
  return page(
    heading(artifact.title, {
      id: artifact.id,
      type: artifact.type,
      version: `${artifact.version} of ${versions.length}` +
        (artifact.duplicate ? " (a duplicate)" : ""),
      latest: !artifact.head && versions.at(-1)?.id,
      approval: artifact.approval,
      author: byline(artifact),
      ...provenance(artifact),
      branch: artifact.branch,
      commit: artifact.commit,
      base: [artifact.base, artifact.baseCommit].filter(Boolean).join(" at "),
      "pull request": artifact.pr,
      status: progressOf(artifact),
      "fix-ups": describeFixUp(artifact),
      "made from": artifact.inputs.filter(({ uri }) => index.artifact(uri)?.unit !== artifact.unit)
        .map((input) => describeRef(index, input)).join("; "),
      request: index.request(artifact.request.uri)?.id,
      ref: formatRef(artifact),
    }),
    artifact.prev && artifact.unchanged &&
      section("Why nothing changed", [quoted(artifact.unchanged)]),
    quoted(artifact.body),
    proposalSection(artifact.tasks),
    filesSection(artifact),
    changedTestsSection(artifact),
    section(
      "Checks",
      (artifact.checks?.results ?? []).flatMap(({ name, exitCode, output, baseFails }) =>
        exitCode === 0 ? [item(name, "passed")] : [
          item(name, `failed with exit code ${exitCode}`, baseFails && "as it does on the base"),
          quoted(
            withoutEscapes(output).trimEnd().split("\n").slice(-FAILED_CHECK_LINES).join("\n"),
            4,
          ),
        ]
      ),
    ),
    artifact.pull?.ciDetail && section("CI", [quoted(artifact.pull.ciDetail)]),
    section("Reviews", artifact.reviews.map(reviewItem)),
    section(
      "Open reviews of earlier versions, which the next revision gets",
      artifact.carried.map(reviewItem),
    ),
    commentsSection(artifact, comments),
  );
}

function reviewItem(review: ReviewView): string {
  return [
    item(review.id, review.verdict, byline(review), !review.human && "(an agent's advice)"),
    quoted(review.body, 4),
  ].filter(Boolean).join("\n");
}

export function reviewPage(index: SpaceIndex, review: ReviewView): string {
  return page(
    heading(`Review of ${describeRef(index, review.subject)}`, {
      id: review.id,
      verdict: review.verdict + (review.human ? "" : " (an agent's advice)"),
      author: byline(review),
      ...provenance(review),
      ref: formatRef(review),
    }),
    quoted(review.body),
    section("Findings", review.findings.map((finding) => quoted(findingText(finding)))),
  );
}

export function messagePage(index: SpaceIndex, message: MessageView): string {
  return page(
    heading(`Message from ${byline(message)}`, {
      id: message.id,
      flags: message.flags.join(","),
      edited: message.editedAt,
      "in reply to": message.parent && describeRef(index, message.parent),
      artifact: message.artifact && describeRef(index, message.artifact),
      request: message.re && index.request(message.re.uri)?.id,
      mentions: message.mentions.map(nameOf).join(", "),
      ...provenance(message),
      ref: formatRef(message),
    }),
    quoted(findingText({ ...message.place, body: message.body })),
  );
}

function provenance({ model, usage }: Provenance): Record<string, string | undefined> {
  const cost = usage?.costMicroUsd === undefined ? "" : `, ${dollars(usage.costMicroUsd)}`;
  return {
    model,
    usage: usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out${cost}`,
  };
}
