// Why a request is not moving, and what will end that. It needs only the records, so its author can
// be told on any machine.
//
// The fold knows of questions, holds and `after`. What only a daemon knows, such as a spent budget,
// is in that daemon's `agentStatus`. A daemon that was killed writes nothing, so one that has neither
// claimed a request nor listed it for a while is said to be silent.
import { describeChoice, suits } from "../claims/rank.ts";
import { runningClaim } from "../claims/running.ts";
import { describeHindrance, LASTING_FAILURES, STATUS_LIFETIME_MS } from "../claims/status.ts";
import { leaseEnd } from "../claims/lease.ts";
import { isUnsettled, remedyFor, strandedBy } from "../fold/rules.ts";
import type { AgentView, ArtifactSummary, GoalSummary, RequestView } from "../fold/views.ts";
import type { SpaceIndex } from "../replica/index.ts";
import type { Context } from "./operation.ts";

const SILENT_AFTER_MS = 45_000;
const AGENTS_NAMED = 3;
/** These end by themselves, and soon. */
const PASSING = ["sent", "starting", "busy", "unit", "after", "assignee"];

export interface Delay {
  cause: string;
  /** A clause for the cause, and one for what ends it. */
  text: string;
  /** It is not an ordinary part of the work. */
  attention: boolean;
}

type Reader = Pick<Context, "index" | "nameOf">;

const delay = (cause: string, text: string): Delay => (
  { cause, text, attention: !PASSING.includes(cause) }
);

/** Nothing if it is running, or over. */
export function delayOf(
  reader: Reader,
  request: RequestView,
  now: number = Date.now(),
): Delay | undefined {
  const { index, nameOf } = reader;
  const { state, assignee, type } = request;
  if (["done", "declined", "retracted"].includes(state)) return undefined;
  if (request.ended) return delay("ended", "its goal is closed; it goes on if that is reopened");
  if (request.supersededBy) return delay("unit", "an earlier request covers the same work");
  if (state === "held") {
    return delay("held", "a member left since it was asked; ask again to run it");
  }
  const stranded = whyStranded(index, request);
  if (stranded) {
    return delay("stranded", `it ${stranded}, so it will never start; ${remedyFor(request)}`);
  }
  if (state === "parked") {
    return delay("question", "it has a question; it goes on once that is answered");
  }
  if (state === "waiting") return awaited(index, request);
  const { agents } = index.space();
  if (runningClaim(request, agents, now)) return undefined;
  if (assignee && index.member(assignee)?.kind === "human") {
    return delay("assignee", `it waits for ${nameOf(assignee)} to do it or decline it`);
  }
  const able = agents.filter((agent) =>
    (assignee ?? agent.author) === agent.author && agent.artifactTypes.includes(type) &&
    suits(agent, request)
  );
  if (able.length === 0) return delay("uncovered", uncovered(reader, request));
  const each = able.map((agent) => heldUpBy(reader, agent, request, now));
  // One agent that is about to take it makes the others' troubles no matter.
  const hopeful = each.find(({ attention }) => !attention);
  const texts = [...new Set(each.map(({ text }) => text))].slice(0, AGENTS_NAMED);
  return hopeful ?? { ...each[0], text: texts.join(". Also, ") };
}

/** Its stage is "working", but nothing runs and something is held up. */
export function isStalled(reader: Reader, { uri, stage }: GoalSummary): boolean {
  if (stage !== "working") return false;
  const { index } = reader;
  const requests = index.requests({ target: uri }).filter(isUnsettled);
  const { agents } = index.space();
  return !requests.some((request) => runningClaim(request, agents, Date.now())) &&
    requests.some((request) => delayOf(reader, request)?.attention);
}

/** What the daemon that owes a result its checks has said of why they are not running. */
export function checksDelayOf(
  { index, nameOf }: Reader,
  { author, request, createdAt }: ArtifactSummary,
  now: number = Date.now(),
): Delay | undefined {
  const name = nameOf(author);
  // A status that is older than the result is of an earlier run of the daemon.
  const statuses = index.statuses().filter(({ did }) => did === author).map(({ value }) => value)
    .filter((status) => Date.parse(status.createdAt) >= Date.parse(createdAt));
  const wait = statuses.filter((status) => now < Date.parse(status.createdAt) + STATUS_LIFETIME_MS)
    .flatMap(({ waits }) => waits).find((it) => it.request === request.uri);
  if (wait) {
    const held = delay(wait.cause, describeHindrance(name, wait, (time) => relative(time, now)));
    const passing = wait.cause === "unread" || (wait.failures ?? Infinity) < LASTING_FAILURES;
    return { ...held, attention: held.attention && !passing };
  }
  return statuses.length > 0 && statuses.every(({ stopped }) => stopped)
    ? delay("stopped", `the daemon of ${name} is stopped; they run when its operator starts it`)
    : undefined;
}

/** The request, and then all that it still waits on, nearest first. */
function* upstream(index: SpaceIndex, request: RequestView): Generator<RequestView> {
  const reached = new Map([[request.uri, request]]);
  for (const at of reached.values()) {
    yield at;
    for (const { request: uri, met } of at.state === "waiting" ? at.waitsOn ?? [] : []) {
      const before = !met && index.request(uri);
      if (before && !reached.has(uri)) reached.set(uri, before);
    }
  }
}

/** A request behind a stranded one is stranded too. */
export function whyStranded(index: SpaceIndex, request: RequestView): string | undefined {
  for (const at of upstream(index, request)) {
    const reason = at.state !== "done" && strandedBy(at, (did) => index.member(did) !== undefined);
    if (reason) return at === request ? reason : `follows request ${at.id}, which ${reason}`;
  }
}

function awaited(index: SpaceIndex, request: RequestView): Delay {
  const headFor = ({ result }: RequestView): ArtifactSummary | undefined =>
    index.unit(result?.uri ?? "")?.versions.at(-1);
  for (const at of request.guarded ? upstream(index, request) : []) {
    const head = headFor(at);
    const mending = head?.due ?? head?.fixUp?.underway ??
      index.target(at.target)!.requests.some((it) => it.unit === at.unit && it.state === "open");
    const fault = at.state === "parked" ? "has a question" : !mending &&
      (head?.checksPassed === false || head?.pull?.ci === "failed") && "failed its checks";
    if (fault) {
      return delay(
        "blocked",
        `it follows request ${at.id}, which ${fault}; it goes on once that is dealt with`,
      );
    }
  }
  const unmet = request.waitsOn?.filter(({ met }) => !met) ?? [];
  const before = index.request(unmet[0]?.request ?? request.asked!.under);
  if (!before) {
    return delay(
      "after",
      "the request that it follows is not known here; if that is gone, ask again",
    );
  }
  const checked = request.startWhen === "checked" && before.producesCode;
  const others = unmet.slice(1).map(({ id }) => id);
  const also = others.length > 0 ? `; it also waits on ${others.join(", ")}` : "";
  const head = headFor(before);
  const name = head && `${head.type} v${head.version} (${head.id})`;
  const text = !head
    ? `it starts once the ${before.type} of request ${before.id} is made and ${
      checked ? "checked" : "approved"
    }`
    : head.approval === "changes_requested"
    ? `changes were requested to ${name}; it starts once a revision is approved`
    : head.approval === "approved"
    ? `it starts once the revision of ${name} is ready`
    : `it starts once ${name} ${checked ? "passes its checks" : "is approved"}`;
  return delay("after", text + also);
}

function uncovered({ index, nameOf }: Reader, request: RequestView): string {
  const { assignee, type } = request;
  if (assignee && !index.space().agents.some(({ author }) => author === assignee)) {
    return `the daemon of ${
      nameOf(assignee)
    } has never run here; it starts when its operator starts one`;
  }
  const who = assignee ? `${nameOf(assignee)} takes no` : "no agent here takes";
  const choice = describeChoice(request);
  return choice
    ? `${who} ${type} requests with ${choice}; ask again without that`
    : `${who} ${type} requests; it starts once an operator adds the type to \`artifactTypes\``;
}

function heldUpBy(
  { index, nameOf }: Reader,
  agent: AgentView,
  request: RequestView,
  now: number,
): Delay {
  const name = nameOf(agent.author);
  const restart = "it starts when its operator runs the daemon again";
  const status = index.statuses()
    .findLast(({ did, value }) => did === agent.author && value.profile === agent.profile)?.value;
  if (status?.stopped) return delay("stopped", `the daemon of ${name} is stopped; ${restart}`);
  const writtenAt = status ? Date.parse(status.createdAt) : 0;
  const wait = status?.waits.find((it) => it.request === request.uri) ??
    (status?.more ? { cause: "unlisted" } : undefined);
  if (wait && now < writtenAt + STATUS_LIFETIME_MS) {
    return delay(wait.cause, describeHindrance(name, wait, (time) => relative(time, now)));
  }
  if (now < freeSince(index, request) + SILENT_AFTER_MS) {
    return delay("sent", "no agent has taken it yet; it starts as soon as a daemon picks it up");
  }
  return agent.reports
    ? delay(
      "silent",
      `the daemon of ${name} is not answering, so it is stopped, asleep or offline; it starts when that is back`,
    )
    : delay(
      "silent",
      `${name} has not taken it, and its daemon is too old to say why; ask its operator`,
    );
}

/** The last moment at which something may have made it ready to take. */
function freeSince(index: SpaceIndex, request: RequestView): number {
  const answer = request.round > 0
    ? index.target(request.target)!.messages.findLast(({ parent }) => parent)
    : undefined;
  const approvals = request.inputs.flatMap(({ uri }) => index.artifact(uri)?.reviews.at(-1) ?? []);
  return Math.max(
    ...[request, ...approvals, answer ?? request].map(({ createdAt }) => Date.parse(createdAt)),
    // A claim that ran out was not given up, which already says that its daemon is gone.
    ...request.claims.filter(({ released }) => released).map(leaseEnd),
  );
}

function relative(time: string, now: number): string {
  const minutes = Math.round((Date.parse(time) - now) / 60_000);
  if (!(minutes >= 1)) return "within a minute";
  const words = new Intl.RelativeTimeFormat("en");
  return minutes < 90
    ? words.format(minutes, "minute")
    : words.format(Math.round(minutes / 60), "hour");
}
