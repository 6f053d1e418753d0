// How each state of the fold and of the daemon is named and coloured.
import type { ComponentChildren, VNode } from "preact";
import {
  Ban,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleHelp,
  CirclePause,
  CircleSlash,
  CircleX,
  Clock,
  Contrast,
  Eye,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  LoaderCircle,
  type LucideIcon,
  RotateCcw,
} from "lucide-preact";
import type { TurnState } from "../../core/control/types.ts";
import type * as views from "../../core/fold/views.ts";
import { tintOf } from "../format.ts";

export type Tone = "grey" | "green" | "amber" | "red" | "blue" | "violet";
export type Status = [label: string, tone: Tone, icon: LucideIcon];

export const STAGES: Record<views.GoalSummary["stage"], Status> = {
  new: ["New", "grey", CircleDashed],
  working: ["Working", "amber", Contrast],
  blocked: ["Blocked", "red", CircleAlert],
  review: ["In review", "blue", CircleDot],
  settled: ["Settled", "green", CircleCheck],
  ended: ["Closed", "violet", CircleSlash],
};

export const APPROVALS: Record<views.Approval, Status> = {
  approved: ["Approved", "green", CircleCheck],
  changes_requested: ["Changes requested", "amber", RotateCcw],
  unreviewed: ["Awaiting review", "blue", Eye],
};

export const REQUESTS: Record<views.RequestState, Status> = {
  open: ["Open", "grey", Circle],
  waiting: ["Waiting", "grey", Clock],
  parked: ["Needs an answer", "red", CircleHelp],
  held: ["Held", "amber", CirclePause],
  declined: ["Declined", "red", Ban],
  retracted: ["Retracted", "grey", CircleSlash],
  done: ["Done", "green", CircleCheck],
};

export const DELIVERIES: Record<views.Delivery["state"], Status> = {
  pending: ["Waiting for the agent", "amber", Clock],
  delivered: ["Delivered to the agent", "green", CircleCheck],
  missed: ["Not delivered", "red", CircleX],
};

export const STALLED: Status = ["Waiting", "amber", CirclePause];
export const UNKNOWN: Status = ["Unknown", "grey", CircleHelp];
export const WORKING: Status = ["Running", "amber", LoaderCircle];

export const PULLS: Record<views.PullView["state"], Status> = {
  open: ["Open", "green", GitPullRequest],
  merged: ["Merged", "violet", GitMerge],
  closed: ["Closed", "red", GitPullRequestClosed],
};

export const TURNS: Record<TurnState, Status> = {
  claiming: ["Claiming", "amber", LoaderCircle],
  running: ["Running", "amber", LoaderCircle],
  submitted: ["Submitted", "blue", Clock],
  done: ["Done", "green", CircleCheck],
  asked: ["Asked", "blue", CircleHelp],
  declined: ["Declined", "grey", Ban],
  failed: ["Failed", "red", CircleX],
  lost: ["Lost claim", "grey", CircleSlash],
  stopped: ["Stopped", "grey", CircleSlash],
  cancelled: ["Cancelled", "grey", Ban],
  interrupted: ["Interrupted", "red", CircleAlert],
  kept: ["Kept locally", "amber", CirclePause],
};

/** Its daemon left it unfinished, so its claim no longer says that anything runs. */
export function isAbandoned(turn?: { endedAt?: string; live: boolean }): boolean {
  return turn !== undefined && !turn.endedAt && !turn.live;
}

/** An unfinished turn is running only while its daemon says so. */
export function turnStatus({ state, live }: { state: TurnState; live: boolean }): Status {
  return !live && (state === "running" || state === "claiming") ? UNKNOWN : TURNS[state];
}

export function outcome(noun: string, result: string): Status {
  const label = `${noun} ${result}`.trim();
  if (result === "passed") return [label, "green", CircleCheck];
  return result === "failed" ? [label, "red", CircleX] : [label, "amber", Clock];
}

export function Badge({ of: [label, tone, Icon] }: { of: Status }): VNode {
  return (
    <span class={`badge ${tone}`}>
      <Icon />
      {label}
    </span>
  );
}

/** The icon alone. */
export function Mark({ of: [label, tone, Icon] }: { of: Status }): VNode {
  return (
    <span class={`mark ${tone}`} role="img" aria-label={label} title={label}>
      <Icon />
    </span>
  );
}

export function Label({ name, children }: { name: string; children?: ComponentChildren }): VNode {
  return (
    <span class={`label ${tintOf(name)}`}>
      <bdi class="clip">{name}</bdi>
      {children}
    </span>
  );
}
