// What the fold produces. Every view is plain JSON, so it can be stored, printed and sent as it is.
import type {
  CheckResult,
  Finding,
  Place,
  Progress,
  Records,
  Ref,
  Response,
  Usage,
} from "../records/types.ts";
import type { AllowanceView, Ask, Asked, FixUpView, ScheduleView } from "./allowance-views.ts";
import type { Linked, Restack, Stack, Task } from "./graph-views.ts";
import type { Entry, GoalStage, GoalState } from "./space-views.ts";

export type * from "./allowance-views.ts";
export type * from "./graph-views.ts";
export type * from "./space-views.ts";

/** Where a request, artifact or message lives. `target` is the goal, or else the project. */
export interface Placed {
  target: string;
  goal?: string;
  project: string;
}

/** What work starts from. With neither field, it is the project's default branch. */
export interface Base {
  /** The branch. */
  base?: string;
  /** On a request, where that branch stood at filing. On a result, what it was made from. */
  baseCommit?: string;
}

export type RequestState =
  | "open"
  | "waiting"
  | "parked"
  | "held"
  | "declined"
  | "retracted"
  | "done";

export interface ClaimView extends Ref {
  author: string;
  generation: number;
  createdAt: string;
  expiresAt: string;
  renewedAt?: string;
  released: boolean;
  /** No turn started on it. */
  noTurn?: boolean;
  /** As of `renewedAt`. An older daemon gives none. */
  progress?: Progress;
}

/** Which agent a request wants, and how it should work. */
export interface Choice {
  profile?: string;
  model?: string;
  effort?: string;
}

/** One of several rival tries at the same work. */
export interface Attempt {
  /** The first attempt's request, which names them all. */
  contest: string;
  number: number;
  of: number;
  /** These two are absent until one is picked. `picked` is that one's request. */
  outcome?: "picked" | "lost";
  picked?: string;
}

export interface RequestView extends Entry, Placed, Base, Choice, Linked {
  type: string;
  /** As its type says. */
  producesCode: boolean;
  /** The goal's title, or the project's name. */
  targetTitle: string;
  body: string;
  assignee?: string;
  subject?: Ref;
  /** The first of `waitsOn`. */
  after?: string;
  /** A daemon of the first release cannot see it, or takes it to be waiting. */
  guarded?: true;
  /** Present if an agent asked for it. Its author is then the person who allowed that. */
  asked?: Asked;
  /** For a task, or a request that an agent asked for: how many turns may start on it. */
  maxTurns?: number;
  /** The attempt that it is, revises or reviews. */
  attempt?: Attempt;
  state: RequestState;
  /** Its goal has ended, so nothing is dispatched whatever the state. */
  ended: boolean;
  /** `basedOn`, and the approved version that meets `after`. Once done, what the result used. */
  inputs: Ref[];
  /** The version that the next one follows: the head of the unit being revised. */
  revises?: Ref;
  /** The unit's first request, or `<project>#<type>` for a living document. One turn at a time. */
  unit: string;
  /** The terminal record that counts. That of a revision may have been made for another request. */
  result?: Ref;
  /** Further terminal records that answered it. */
  duplicates: Ref[];
  /** The unanswered question that parks it, or the message that declined it. */
  question?: Ref;
  /** How many of its questions have been answered. Each answer starts a fresh round of attempts. */
  round: number;
  /** The request that counts in its place: an earlier one for the same review, or for the same task. */
  supersededBy?: string;
  /** Every claim on this version of the request. Which are live depends on the time. */
  claims: ClaimView[];
  /** The subfolder of the repository that it was made from. */
  folder?: string;
  /** Its steering messages, and whatever else reached its agent mid-turn. Absent if none. */
  deliveries?: Delivery[];
  /** What its turns that have ended used. Absent if none has. */
  spend?: SpendTotal;
}

export interface Delivery extends Ref {
  id: string;
  /** `missed` if no turn will come that could read it. */
  state: "pending" | "delivered" | "missed";
  /** When the agent had it. */
  at?: string;
}

export interface Provenance {
  model?: string;
  usage?: Usage;
}

export interface ReviewView extends Entry, Provenance {
  subject: Ref;
  verdict: Records["review"]["verdict"];
  body: string;
  findings: Finding[];
  request?: Ref;
  /** An agent's verdict is advice. */
  human: boolean;
  /** Another terminal record counts for its request. */
  duplicate: boolean;
  /** The later version whose author had read it. */
  answeredBy?: Ref;
}

export interface CheckRunView extends Entry {
  commit: string;
  passed: boolean;
  results: CheckResult[];
}

export interface PullView extends Entry {
  state: Records["pullState"]["state"];
  ci?: Records["pullState"]["ci"];
  ciDetail?: string;
  conflicts?: boolean;
  /** Its CI fails only where its base's does. */
  baseFails?: boolean;
}

export type Diffstat = Pick<Records["change"], "count" | "additions" | "deletions" | "withheld">;
export type ChangeView = Entry & Pick<Records["change"], "files" | "parts" | "round">;

export type Approval = "approved" | "changes_requested" | "unreviewed";

/** An artifact without its long texts, as lists show it. */
export interface ArtifactSummary extends Entry, Placed, Base, Provenance {
  type: string;
  title: string;
  request: Ref;
  requester: string;
  prev?: Ref;
  /** The versions of other work that it was made from. */
  inputs: Ref[];
  unit: string;
  /** From 1 within its unit. A duplicate has the number of the version that counts. */
  version: number;
  head: boolean;
  duplicate: boolean;
  /** Why nothing needed changing, if that is the result. */
  unchanged?: string;
  branch?: string;
  commit?: string;
  pr?: string;
  /** The forge's own record of the pull request, where the forge is on atproto. */
  pullRecord?: string;
  approval: Approval;
  /** The latest observation of the pull request or branch. */
  pull?: PullView;
  /** Absent until the checks have run. */
  checksPassed?: boolean;
  /** A daemon owes it a run of the checks. */
  checksPending?: boolean;
  /** When someone last asked for them to be run again. */
  checksAsked?: string;
  /** Absent until its diff is published. */
  diffstat?: Diffstat;
  /** A review of this version exists or has been requested, even if since retracted. */
  reviewAsked: boolean;
  /** On a head: the revision that an agent should now ask for. */
  due?: Ask;
  /** On a head that is built on other work. */
  stack?: Stack;
  restack?: Restack;
  /** What a plan proposes, and its approval starts. */
  tasks?: Task[];
  /** An approval of this version has started tasks, so a further one starts none. */
  tasksStarted?: true;
  /** Present if its request allows fix-ups, or is one. */
  fixUp?: FixUpView;
  attempt?: Attempt;
  /** It is a scheduled run's word that there was nothing to do. */
  idle?: true;
  ended: boolean;
}

export interface ArtifactView extends ArtifactSummary {
  body: string;
  reviews: ReviewView[];
  /** On a head: the reviews of other versions that ask for work and that no revision has seen. */
  carried: (ReviewView & { version: number })[];
  /** The records that reached its turn, if it lists them. */
  saw?: Ref[];
  checks?: CheckRunView;
  change?: ChangeView;
  responses?: Response[];
}

export interface UnitView {
  key: string;
  type: string;
  /** Oldest first; the last is the head. */
  versions: ArtifactView[];
  duplicates: ArtifactView[];
}

export type MessageFlag =
  | "reply"
  | "question"
  | "unanswered"
  | "declined"
  | "steer"
  | Delivery["state"];

export interface MessageView extends Entry, Provenance {
  body: string;
  artifact?: Ref;
  parent?: Ref;
  root?: Ref;
  re?: Ref;
  answers?: Ref;
  /** The request whose agent it is for. */
  steers?: Ref;
  /** What it points at in its artifact. */
  place?: Place;
  /** The id of the comment that it replies to. */
  comment?: string;
  mentions: string[];
  editedAt?: string;
  depth: number;
  flags: MessageFlag[];
}

/** A blessing: `author` vouches for what `guest` wrote. */
export interface BlessingView extends Entry {
  guest: string;
  comment: Ref;
  body: string;
}

export interface SpendTotal {
  turns: number;
  tokens: number;
  costMicroUsd: number;
  /** How many of the turns have no known cost. */
  unpriced: number;
}

/** What the turns that have ended used, whoever ran them and however they ended. */
export interface SpendView extends SpendTotal {
  agents: (SpendTotal & { did: string })[];
}

export interface GoalSummary extends Entry {
  project: string;
  title: string;
  labels: string[];
  state: GoalState;
  disposition?: Records["closeGoal"]["disposition"];
  /** For a board: the most pressing thing about it. */
  stage: GoalStage;
  updatedAt: string;
  counts: { units: number; unsettled: number; messages: number };
  spend: SpendView;
  issue?: Omit<NonNullable<GoalView["issue"]>, "body">;
}

export interface GoalView extends GoalSummary {
  body: string;
  /** What it was imported from. No member wrote that text. */
  issue?: Records["goal"]["issue"];
  /** The latest change that is not in its own record. */
  edit?: Ref;
  origin?: Ref;
}

/** Everything filed under one goal, or directly under one project. Lists are oldest first. */
export interface TargetView {
  uri: string;
  project: string;
  goal?: GoalView;
  requests: RequestView[];
  allowances: AllowanceView[];
  schedules: ScheduleView[];
  units: UnitView[];
  messages: MessageView[];
  blessings: BlessingView[];
  spend: SpendView;
}

export interface InboxItem extends Placed {
  /** Whom it waits on. */
  did: string;
  kind: "question" | "review" | "failure" | "assigned" | "held" | "mention" | "missed";
  /** What a dismissal calls it. Absent if only acting on it takes it out of the inbox. */
  key?: string;
  /** The record to act on. */
  subject: Entry;
  targetTitle: string;
  summary: string;
  /** It is listed only from then on, since agents are expected to deal with it first. */
  from?: string;
}

export interface ImageView extends Entry {
  blob: Records["image"]["blob"];
  alt: string;
  name?: string;
}
