import type { ArtifactSummary, Base, ProjectView, PullView, Stack } from "../../core/fold/views.ts";
import type { Actor } from "../../core/bus.ts";
import type { Attachment, TurnSite } from "../broker/attachment.ts";
import type { Advance, LentTree } from "../git/advance.ts";
import type { Wanted } from "../git/start.ts";
import type { Checkout } from "../git/tree.ts";
import type { Code } from "./code.ts";

/** What a turn may do at the forge. */
export type ForgeRole =
  | { kind: "none" }
  | { kind: "review" }
  | {
    kind: "code";
    /** The only branch it may push. */
    branch: string;
    /** Where its artifact will be written, for the pull request's body. */
    artifactUri: string;
    /** Its request in the hosted web app, if the space has a site. */
    page?: string;
    /** The line that closes its goal's issue, if that was imported. */
    closing?: string;
    /** The version that it revises. */
    previous?: ArtifactSummary;
  };

export interface ForgeTurnOptions {
  role: ForgeRole;
  actor: Actor;
  checkout: Checkout;
  /** Whether the turn still holds its request. Pushes are refused once it does not. */
  holds(): boolean;
}

/** What the agent says it delivered. */
export interface Delivery {
  title: string;
  body: string;
  branch?: string;
  commit?: string;
  pr?: string;
}

/** What the forge confirms. */
export interface Delivered extends Base {
  branch: string;
  commit: string;
  pr?: string;
  pull?: string;
}

export interface ForgeTurn extends Attachment {
  /** Markdown steps for the prompt, ending with the exact `radial artifact submit` command. */
  instructions: string;
  /** Why the turn's last push was refused, if it was. */
  pushRefusal?(): string | undefined;
  /** Verifies an implementation, and opens its pull where that is the daemon's job. */
  deliver(delivery: Delivery, signal: AbortSignal): Promise<Delivered>;
  /** Throws if the agent has pushed changes, which "nothing needs changing" would strand. */
  checkUnchanged(signal: AbortSignal): Promise<void>;
}

export type Observation = Pick<PullView, "state" | "ci" | "ciDetail" | "conflicts" | "baseFails">;

export type PullState = Observation["state"];

/** An implementation's branch and pull, as its artifact names them. */
export type PullOf = Pick<ArtifactSummary, "branch" | "commit" | "pr" | "pullRecord">;

export interface Retargeting {
  /** Who acts, on a forge where each agent acts as itself. */
  actor: Actor;
  base: string;
}

export interface Closing {
  actor: Actor;
  /** Left as a comment under the operator's name, so it holds no member's or agent's text. */
  reason: string;
  /** Only while it is still at the artifact's commit, and never once the pull is merged. */
  deleteBranch?: boolean;
}

export type PullEdit = Retargeting | Omit<Closing, "deleteBranch">;

export interface Stacked {
  stack: Stack;
  /** The unit's reserved branch. */
  branch: string;
  actor: Actor;
}

export interface Restacked extends Base {
  commit: string;
  baseCommit: string;
  conflicts?: true;
}

/** Something that was said on a pull request. */
export interface PullComment {
  author: string;
  createdAt: string;
  body: string;
  path?: string;
  line?: number;
  /** The diff that leads up to that line. */
  code?: string;
}

/** How a failed CI job's log ends. */
export interface JobLog {
  name: string;
  tail: string;
}

/** One project's repository, as this operator may use it for one space. */
export interface Repository {
  /** Whether implementations can be pushed. If not, this is why, with the remedy. */
  readonly pushRefusal: string | undefined;
  /** The daemon's bare copy of it, which may not have been made yet. */
  readonly mirrorDirectory: string;
  /** A hint to fetch and prepare a checkout ahead of need. */
  warm(): void;
  /** Never older than the remote was at the call. `stacked` takes the place of the base. */
  checkout(
    at: Omit<Wanted, "defaultBranch"> & { stacked?: Stacked },
    signal: AbortSignal,
  ): Promise<Checkout>;
  /** The same with a checkout that is in a sandbox. Yields nothing if only a new one will do. */
  advance(
    lent: LentTree,
    at: Parameters<Repository["checkout"]>[0],
    signal: AbortSignal,
  ): Promise<Advance & { checkout: Checkout } | undefined>;
  begin(site: TurnSite, options: ForgeTurnOptions): Promise<ForgeTurn>;
  /** Safe to call often: it answers nothing until the forge is due to be asked again. */
  observe(artifact: ArtifactSummary, signal: AbortSignal): Promise<Observation | undefined>;
  /** What people with write access have said on its pull request. */
  comments(artifact: ArtifactSummary, signal: AbortSignal): Promise<PullComment[]>;
  /** Of the CI jobs that failed on its commit, where the forge gives them. */
  failedLogs(artifact: ArtifactSummary, signal: AbortSignal): Promise<JobLog[]>;
  /**
   * These two change only an open pull from a reserved branch, and are safe to repeat. They return
   * its state afterwards, or nothing if there is no such pull.
   */
  closePull(pull: PullOf, how: Closing, signal: AbortSignal): Promise<PullState | undefined>;
  retargetPull(pull: PullOf, to: Retargeting, signal: AbortSignal): Promise<PullState | undefined>;
  /** See stacks.ts. */
  restack(head: ArtifactSummary, on: Stacked, signal: AbortSignal): Promise<Restacked | undefined>;
  readonly code: Code;
  /** Whether the repository's own lines and paths may go into this space's records. */
  mayPublishCode(signal: AbortSignal): Promise<boolean>;
}

export interface Repositories {
  /** Rejects, saying how to allow it, if this operator cannot use the repository for the space. */
  open(
    space: { uri: string; private: boolean },
    project: ProjectView,
    signal: AbortSignal,
  ): Promise<Repository>;
  close(): Promise<void>;
}
