import type { Actor } from "../../core/bus.ts";
import type { ArtifactSummary } from "../../core/fold/views.ts";
import type { Environment } from "../../core/git/run.ts";
import type { GitUrl } from "../../core/git/url.ts";
import type { GitSetting } from "../git/environment.ts";
import type { Mirror } from "../git/mirror.ts";
import type { Remote } from "../git/remote.ts";
import type { Tip } from "../git/snapshot.ts";
import type { Attachment, TurnSite } from "../broker/attachment.ts";
import type {
  Delivered,
  Delivery,
  ForgeTurnOptions,
  JobLog,
  Observation,
  PullComment,
  PullEdit,
  PullOf,
  PullState,
} from "./forge.ts";
import type { ForgeEntry, ForgeSettings } from "./settings.ts";

/** One host's forge. It lives as long as the daemon, so it can hold tokens and rate limits. */
export type ForgeHost = (repository: GitUrl) => ForgeDriver;

export interface HostOptions {
  host: string;
  entry: ForgeEntry;
  credentials: ForgeSettings["credentials"];
  env: Environment;
  /** Default: the command's own. */
  dataDir?: string;
  /** Who takes types that produce code, for a forge on which each agent pushes as itself. */
  agents?(): Actor[];
}

/** What differs between forges, for one repository that `run.repos` lists. */
export interface ForgeDriver {
  /** Its pulls are series of patches, which a merge commit cannot update. */
  takesPatches?: true;
  /** How the daemon fetches. */
  remote(signal: AbortSignal): Promise<Remote>;
  /** How it pushes for an agent, if not in the same way. */
  pushRemote?(actor: Actor, signal: AbortSignal): Promise<Remote>;
  /** Why implementations cannot be pushed, with the remedy. */
  pushRefusal(signal: AbortSignal): Promise<string | undefined>;
  /** Whether it is known to refuse unsigned commits on a reserved branch. */
  requiresSignatures?(signal: AbortSignal): Promise<boolean>;
  /** Called for implementations and reviews. Other turns get no forge access. */
  begin(turn: DriverTurn): Promise<DriverSession>;
  /** Answers nothing until the forge is due to be asked again. */
  observe(
    artifact: ArtifactSummary,
    project: { mirror: Mirror; defaultBranch?: string },
    signal: AbortSignal,
  ): Promise<Observation | undefined>;
  /** On its pull request, from people with write access alone. Absent where there are no pulls. */
  comments?(artifact: ArtifactSummary, signal: AbortSignal): Promise<PullComment[]>;
  failedLogs?(pull: PullOf & { commit: string }, signal: AbortSignal): Promise<JobLog[]>;
  /**
   * Closes an open pull or changes its base, and returns its state afterwards. Returns nothing, and
   * does nothing, unless the pull is in this repository and from `branch`.
   */
  editPull?(
    pull: PullOf & { branch: string },
    edit: PullEdit,
    signal: AbortSignal,
  ): Promise<PullState | undefined>;
}

export interface DriverTurn extends ForgeTurnOptions {
  site: TurnSite;
  mirror: Mirror;
  dataDir: string;
  /** The base as of the last fetch. It changes if its branch is deleted during the turn. */
  base(): Tip;
}

/** What a forge adds to the steps that every turn shares: commit, push, submit. */
export interface DriverSession extends Partial<Attachment> {
  /** For credentials forwarded into the sandbox: settings that replace the git broker. */
  direct?: GitSetting[];
  /** The `http://` URL that `origin` shows, for tools that read it. The broker still answers. */
  origin?: string;
  /** The pull request is a series of patches, so the agent rebases and never merges. */
  rebase?: boolean;
  /** Markdown steps: after the push for an implementation, and all there is for a review. */
  steps?: string[];
  /** Checks or opens the pull request. The commit is the branch's head, and is in the mirror. */
  deliver?(
    delivery: Delivery & Delivered,
    signal: AbortSignal,
  ): Promise<Pick<Delivered, "pr" | "pull">>;
}
