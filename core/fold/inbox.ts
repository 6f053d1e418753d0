import { plural } from "../text/plural.ts";
import { clip, firstLine } from "../text/terminal.ts";
import { isUndecided, readyContests } from "./attempts.ts";
import { fixUpNotes } from "./fix-ups.ts";
import { isUnsettled, remedyFor, strandedBy } from "./rules.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { openMentions } from "./mentions.ts";
import { gistOf } from "./outline.ts";
import { isQuiet, MAX_RUNS } from "./schedules.ts";
import { isFinished, mergeState } from "./standing.ts";
import { artifactsOf, headOf } from "./units.ts";
import type { Entry, InboxItem, TargetView } from "./views.ts";

const SUMMARY_LENGTH = 200;
/** Work that is left to agents comes to a person after all once its goal has been still this long. */
const STILL_MS = 30 * 60_000;
const STILL = "no daemon has gone on with it";
const DISMISSIBLE: InboxItem["kind"][] = ["failure", "mention", "missed"];

type Contents = Pick<TargetView, "requests" | "units" | "messages" | "schedules">;
/** `cause` tells one failure of a version from its next, which a dismissal does not cover. */
type Add = (
  did: string,
  kind: InboxItem["kind"],
  about: Entry,
  text: string,
  cause?: Entry,
) => void;

/** What waits on whom in one goal or project. In an ended goal, only mentions do. */
export function foldInbox(folding: Folding, contents: Contents, goalAuthor?: string): InboxItem[] {
  const { placed, title, ended, rules, partition } = folding;
  const items: InboxItem[] = [];
  const dismissed = new Set(
    partition.of("dismissal").flatMap(({ did, value }) => value.items.map((it) => `${did} ${it}`)),
  );
  // What would wait on someone who has gone must still wait on someone.
  const heir = rules.roster.member(goalAuthor ?? "")?.kind === "human"
    ? goalAuthor!
    : rules.view.founder;
  const addFrom = (from?: string): Add => (to, kind, about, text, cause = about) => {
    const { uri, cid, id, author, createdAt } = about;
    const did = rules.roster.former(to) ? heir : to;
    const key = DISMISSIBLE.includes(kind) ? `${kind} ${cause.id}` : undefined;
    if (key && dismissed.has(`${did} ${key}`)) return;
    items.push({
      ...placed,
      did,
      kind,
      key,
      subject: { uri, cid, id, author, createdAt },
      targetTitle: title,
      summary: clip(firstLine(text), SUMMARY_LENGTH),
      from,
    });
  };
  const add = addFrom();
  const addLater: Add = (...item) => {
    const { createdAt } = partition.all()
      .findLast(({ kind }) => kind !== "message" && kind !== "dismissal")!.value;
    addFrom(new Date(Date.parse(createdAt) + STILL_MS).toISOString())(...item);
  };
  if (!ended) addWork(folding, contents, add, addLater);
  const listed = new Set(
    items.filter(({ from }) => !from).map(({ did, subject }) => `${did} ${subject.uri}`),
  );
  const settled = (did: string, { uri, id }: Entry): boolean =>
    listed.has(`${did} ${uri}`) || dismissed.has(`${did} mention ${id}`);
  for (const { did, about, text } of openMentions(folding, contents, settled)) {
    add(did, "mention", about, text);
  }
  return items;
}

function addWork(
  { title, rules }: Folding,
  { requests, units, messages, schedules }: Contents,
  add: Add,
  addLater: Add,
): void {
  const thread = mapByUri(messages);
  const artifacts = mapByUri(artifactsOf(units));
  const byUri = mapByUri(requests);
  const isMember = (did: string): boolean => rules.roster.member(did) !== undefined;
  const lastOfType = new Map(requests.map((request) => [request.type, request]));

  for (const request of requests) {
    const { state, type, author, assignee, subject, question, body } = request;
    if (request.supersededBy) continue;
    const human = rules.roster.isHuman(author);
    const asker = human ? author : artifacts.get(subject!.uri)!.requester;
    const asked = question && thread.get(question.uri)!;
    const askedAgain = lastOfType.get(type) !== request;
    const stranded = isUnsettled(request) &&
      strandedBy(request, isMember);
    if (stranded) {
      add(asker, "held", request, `${type} ${stranded}; ${remedyFor(request)}`);
      continue;
    }
    if (state === "parked") add(asker, "question", asked!, gistOf(asked!.body));
    if (state === "open" && assignee) {
      add(assignee, "assigned", request, `${type}: ${gistOf(body) || title}`);
    }
    if (state === "held" && human && !askedAgain) {
      add(asker, "held", request, `${type} is held since a member left; ask again or retract it`);
    }
    if (state === "declined" && !askedAgain) {
      add(asker, "failure", request, `${type} was declined: ${firstLine(gistOf(asked!.body))}`);
    }
  }

  const beingRevised = new Set(requests.filter(isUnsettled).map((request) => request.unit));
  for (const { first, count, mending } of readyContests(requests, units)) {
    const text = `${first.type}: ${plural(count, "attempt")} to pick from`;
    if (mending) addLater(first.requester, "review", first, `${text} (${STILL})`);
    else add(first.requester, "review", first, text);
  }
  for (const { state, allowance, last, author } of schedules) {
    if (state !== "spent" || allowance.turns < MAX_RUNS) continue;
    const text = `its schedule has had the most runs that one allows, ${MAX_RUNS}; create it again`;
    add(author, "failure", byUri.get(last!.uri)!, text);
  }
  for (const unit of units) {
    const head = headOf(unit);
    if (beingRevised.has(head.unit) || isFinished(head) || isUndecided(head)) continue;
    if (isQuiet(unit)) continue;
    const mending = head.due ?? head.fixUp?.underway;
    const tell = mending ? addLater : add;
    const notes = [...mending ? [STILL] : [], ...fixUpNotes(head)].map((note) => ` (${note})`).join(
      "",
    );
    const name = `${head.type} v${head.version}${notes}: ${head.title}`;
    if (head.checksPassed === false) {
      tell(head.requester, "failure", head, `checks failed on ${name}`, head.checks);
    } else if (head.pull?.ci === "failed") {
      tell(head.requester, "failure", head, `CI failed on ${name}`, head.pull);
    } else if (mergeState(head) === "conflicts") {
      tell(head.requester, "failure", head, `${name} no longer merges cleanly`, head.pull);
    }
    if (head.approval === "unreviewed" && head.requester !== head.author) {
      tell(head.requester, "review", head, head.checksPending ? `${name} (checks pending)` : name);
    }
    // Whoever reviewed too late for the turn is told, since only a revision passes it on.
    const told = new Set(head.approval === "unreviewed" ? [head.requester] : []);
    for (const { author, human, verdict, version } of head.carried) {
      if (!human || verdict === "approve" || told.has(author) || !isMember(author)) continue;
      told.add(author);
      tell(author, "review", head, `${name} was made without your review of v${version}`);
    }
  }

  // Any later request has it in its bundle, and its sender can let it go by writing again.
  const lastAsked = Date.parse(requests.at(-1)?.createdAt ?? "");
  for (const message of new Map(messages.map((message) => [message.author, message])).values()) {
    if (!isMember(message.author)) continue;
    if (!message.flags.includes("missed") || Date.parse(message.createdAt) < lastAsked) continue;
    add(message.author, "missed", message, gistOf(message.body));
  }
}
