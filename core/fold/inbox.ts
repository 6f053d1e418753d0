import { clip, firstLine } from "../text/terminal.ts";
import { isUnsettled, strandedBy } from "./rules.ts";
import { type Folding, mapByUri } from "./folding.ts";
import { artifactsOf, headOf } from "./units.ts";
import type { Entry, InboxItem, TargetView } from "./views.ts";

const SUMMARY_LENGTH = 200;
/** For one person in one thread. A message names up to 50, so without it the inbox outgrows them. */
const MAX_MENTIONS = 20;

/** What waits on whom in one goal or project. Nothing in an ended goal does. */
export function foldInbox(
  { placed, title, ended, rules }: Folding,
  { requests, units, messages }: Pick<TargetView, "requests" | "units" | "messages">,
  goalAuthor?: string,
): InboxItem[] {
  if (ended) return [];
  const items: InboxItem[] = [];
  // What would wait on someone who has gone must still wait on someone.
  const heir = rules.roster.member(goalAuthor ?? "")?.kind === "human"
    ? goalAuthor!
    : rules.view.founder;
  const add = (did: string, kind: InboxItem["kind"], about: Entry, text: string): void => {
    const { uri, cid, id, author, createdAt } = about;
    items.push({
      ...placed,
      did: rules.roster.former(did) ? heir : did,
      kind,
      subject: { uri, cid, id, author, createdAt },
      targetTitle: title,
      summary: clip(firstLine(text), SUMMARY_LENGTH),
    });
  };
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
      strandedBy(request, byUri.get(request.after ?? ""), isMember);
    if (stranded) {
      add(asker, "held", request, `${type} ${stranded}; retract it and ask again`);
      continue;
    }
    if (state === "parked") add(asker, "question", asked!, asked!.body);
    if (state === "open" && assignee) {
      add(assignee, "assigned", request, `${type}: ${body || title}`);
    }
    if (state === "held" && human && !askedAgain) {
      add(asker, "held", request, `${type} is held since a member left; ask again or retract it`);
    }
    if (state === "declined" && !askedAgain) {
      add(asker, "failure", request, `${type} was declined: ${firstLine(asked!.body)}`);
    }
  }

  const beingRevised = new Set(requests.filter(isUnsettled).map((request) => request.unit));
  for (const head of units.map(headOf)) {
    if (beingRevised.has(head.unit) || head.pull && head.pull.state !== "open") continue;
    const name = `${head.type} v${head.version}: ${head.title}`;
    if (head.checksPassed === false) {
      add(head.requester, "failure", head, `checks failed on ${name}`);
    } else if (head.pull?.ci === "failed") {
      add(head.requester, "failure", head, `CI failed on ${name}`);
    }
    if (head.approval === "unreviewed" && head.requester !== head.author) {
      add(head.requester, "review", head, name);
    }
    // Whoever reviewed too late for the turn is told, since only a revision passes it on.
    const told = new Set(head.approval === "unreviewed" ? [head.requester] : []);
    for (const { author, human, verdict, version } of head.carried) {
      if (!human || verdict === "approve" || told.has(author) || !isMember(author)) continue;
      told.add(author);
      add(author, "review", head, `${name} was made without your review of v${version}`);
    }
  }

  // Any later request has it in its bundle, and its sender can let it go by writing again.
  const lastAsked = Date.parse(requests.at(-1)?.createdAt ?? "");
  for (const message of new Map(messages.map((message) => [message.author, message])).values()) {
    if (!isMember(message.author)) continue;
    if (!message.flags.includes("missed") || Date.parse(message.createdAt) < lastAsked) continue;
    add(message.author, "missed", message, message.body);
  }

  // A mention waits until the person it names has written in the thread since.
  const lastWord = new Map(messages.map(({ author }, at) => [author, at]));
  const questions = new Set(items.map(({ did, subject }) => `${did} ${subject.uri}`));
  const counts = new Map<string, number>();
  for (let at = messages.length - 1; at >= 0; at--) {
    const message = messages[at];
    for (const did of new Set(message.mentions)) {
      const count = counts.get(did) ?? 0;
      if (count === MAX_MENTIONS || !isMember(did)) continue;
      if ((lastWord.get(did) ?? -1) >= at || questions.has(`${did} ${message.uri}`)) continue;
      counts.set(did, count + 1);
      add(did, "mention", message, message.body);
    }
  }
  return items;
}
