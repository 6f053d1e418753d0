// The fold's views, cut down to what a page shows.
import { runningClaim } from "../../claims/running.ts";
import { asksForWork } from "../../fold/feedback.ts";
import { isUnsettled } from "../../fold/rules.ts";
import { reshape } from "../../fold/reshape.ts";
import type * as views from "../../fold/views.ts";
import type { SpaceIndex } from "../../replica/index.ts";
import { latestMessages, messageIn } from "../../replica/targets.ts";
import { shortName } from "../../text/mentions.ts";
import { clip, firstLine } from "../../text/terminal.ts";
import { type Delay, delayOf } from "../delay.ts";
import type { Context } from "../operation.ts";

const MESSAGES_PER_PAGE = 50;
const STEERS_SHOWN = 5;
const EXCERPT_LENGTH = 120;

export interface RequestRow extends Omit<views.RequestView, "claims"> {
  unsettled: boolean;
  /** The claim that holds it now. */
  claim?: views.ClaimView;
  delay?: Delay;
  /** The version that it reviews or revises, or the message that it answers. */
  about?: { id: string; name: string };
  /** For a person who is to revise something: the reviews that ask for changes. */
  feedback: views.ReviewView[];
  /** The message that parked or declined it. */
  said?: views.MessageView;
  /** The latest of the messages that steer it. */
  steering: views.MessageView[];
}

export interface GoalRow extends views.GoalSummary {
  /** Its stage is "working", but nothing runs and something is held up. */
  stalled: boolean;
}

export interface UnitRow {
  key: string;
  type: string;
  versions: views.ArtifactSummary[];
  duplicates: views.ArtifactSummary[];
}

export interface MessageRow extends views.MessageView {
  inReplyTo?: { id: string; author: string; excerpt: string };
  /** The words of the request that it answers. */
  question?: { author: string; body: string };
  about?: Pick<views.ArtifactSummary, "id" | "type" | "version">;
}

export interface ThreadPage {
  messages: MessageRow[];
  /** Page 1 holds the newest messages. */
  page: number;
  pages: number;
}

/** An agent names its own profile, so the end of its key goes with that name. */
export function displayName({ index, nameOf }: Context, did: string): string {
  const name = nameOf(did);
  if (!name.startsWith("did:key:")) return name;
  const agent = index.space().agents.find(({ author }) => author === did);
  return shortName(agent?.profile ?? "key", did);
}

export function requestRow(context: Context, view: views.RequestView): RequestRow {
  const { index } = context;
  const { claims: _claims, ...request } = view;
  const { question, subject, revises, assignee } = request;
  const about = subject ?? revises;
  const [artifact, message] = [
    about && index.artifact(about.uri),
    about && index.message(about.uri),
  ];
  const byHand = revises && index.member(assignee ?? "")?.kind === "human" && isUnsettled(view);
  return {
    ...request,
    unsettled: isUnsettled(view),
    claim: runningClaim(view, index.space().agents, Date.now()),
    delay: delayOf({ index, nameOf: (did) => displayName(context, did) }, view),
    about: artifact
      ? { id: artifact.id, name: `${artifact.type} v${artifact.version}: ${artifact.title}` }
      : message && { id: message.id, name: `“${clip(firstLine(message.body), EXCERPT_LENGTH)}”` },
    feedback: byHand && artifact
      ? [...artifact.carried, ...artifact.reviews.filter(asksForWork)]
      : [],
    said: question && index.message(question.uri),
    steering: (view.deliveries ?? []).flatMap(({ uri }) => index.message(uri) ?? [])
      .filter(({ steers }) => steers).slice(-STEERS_SHOWN),
  };
}

export function unitRow({ key, type, versions, duplicates }: views.UnitView): UnitRow {
  return { key, type, versions: versions.map(summaryOf), duplicates: duplicates.map(summaryOf) };
}

function summaryOf(artifact: views.ArtifactView): views.ArtifactSummary {
  return reshape(artifact, ["body", "reviews", "checks", "change"]);
}

/** The page asked for, or else the one that holds the message with the id `around`. */
export function threadPage(
  index: SpaceIndex,
  target: views.TargetView,
  wanted: { page?: number; around?: string },
): ThreadPage & { total: number } {
  const reach = wanted.around === undefined ? (wanted.page ?? 1) * MESSAGES_PER_PAGE : Infinity;
  const { messages: all, total } = latestMessages(target, reach);
  const pages = Math.max(1, Math.ceil(total / MESSAGES_PER_PAGE));
  const at = wanted.around === undefined ? -1 : all.findIndex(({ id }) => id === wanted.around);
  const page = at < 0
    ? Math.min(wanted.page ?? 1, pages)
    : Math.ceil((all.length - at) / MESSAGES_PER_PAGE);
  const end = all.length - (page - 1) * MESSAGES_PER_PAGE;
  const messages = all.slice(Math.max(0, end - MESSAGES_PER_PAGE), end).map((message) => {
    const parent = message.parent && messageIn(target, message.parent.uri);
    const artifact = message.artifact && index.artifact(message.artifact.uri);
    const asked = message.answers && index.request(message.answers.uri);
    return {
      ...message,
      question: asked?.body ? { author: asked.author, body: asked.body } : undefined,
      inReplyTo: parent && {
        id: parent.id,
        author: parent.author,
        excerpt: clip(firstLine(parent.body), EXCERPT_LENGTH),
      },
      about: artifact && { id: artifact.id, type: artifact.type, version: artifact.version },
    };
  });
  return { messages, page, pages, total };
}
