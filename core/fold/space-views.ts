// What the fold of a space's own partition produces. Import these from views.ts.
import type { Check, Records, Ref } from "../records/types.ts";

/** What every view of one record carries. */
export interface Entry extends Ref {
  /** A short name for the URI that people can type. */
  id: string;
  author: string;
  createdAt: string;
}

/** Why a record was left out. */
export interface Problem {
  uri: string;
  reason: string;
}

export type MemberKind = Records["addMember"]["kind"];
export type Role = Records["addMember"]["role"];

export interface GrantView extends Entry {
  kind: MemberKind;
  role: Role;
}

export interface MemberView {
  did: string;
  kind: MemberKind;
  role: Role;
  founder: boolean;
  /** For admins: how many grants away from the founder. */
  layer?: number;
  grants: GrantView[];
}

/** Someone who is no longer a member, some of whose records still count. The ref is of what says so. */
export interface FormerView extends Ref {
  did: string;
  kind: MemberKind;
  role: Role;
  /** All that they wrote stays. Otherwise only what others' work stands on does. */
  retired: boolean;
  /** Who holds the copies: an admin, or the member themselves if they left. */
  keeper: string;
  createdAt: string;
  /** The records of copies that have not been read, or are gone. */
  missing: string[];
}

export interface TypeView extends Entry {
  name: string;
  description: string;
  scope: Records["artifactType"]["scope"];
  lifecycle: Records["artifactType"]["lifecycle"];
  /** Whether its turns push a branch. Otherwise they hand in a document. */
  producesCode: boolean;
  instructions: string;
}

export interface ProjectView extends Entry {
  name: string;
  gitUrl: string;
  /** For a local path: tells its repository from a later one at that path. */
  firstCommit?: string;
  defaultBranch?: string;
  setup?: string;
  /** These three are absent if empty. */
  tools?: string[];
  env?: { name: string; value: string }[];
  services?: string[];
  checks: Check[];
  autoReview: string[];
  /** When each type in `autoReview` was switched on. Older artifacts are not reviewed. */
  autoReviewSince: Record<string, string>;
  /** How many fix-ups a new request allows, unless it says otherwise. Absent if none. */
  fixUp?: number;
  updatedAt: string;
}

export type GoalStage = "new" | "working" | "blocked" | "review" | "settled" | "ended";
export type GoalState = "live" | "ended";

export interface SavedView extends Entry {
  name: string;
  labels: string[];
  state: GoalState | "all";
  project?: string;
  search?: string;
  stage?: GoalStage;
  layout?: "board";
}

/** One profile of an agent member, with the types that it takes in this space. */
export interface AgentView extends Entry {
  profile: string;
  harness: string;
  artifactTypes: string[];
  /** The model that it uses unless a request names another. */
  model?: string;
  /** What a request may name. Absent if its daemon is too old to honour a `Choice`. */
  offers?: { models: string[]; efforts: string[] };
  /** Its daemon says why it leaves a request waiting. */
  reports?: true;
}

/** A removal that counts, and so holds older work. */
export interface RemovalView {
  uri: string;
  createdAt: string;
  unsettled: string[];
}

export interface SpaceView {
  uri: string;
  id: string;
  founder: string;
  /** Absent until the space record has been read. */
  cid?: string;
  name: string;
  description: string;
  private: boolean;
  createdAt?: string;
  members: MemberView[];
  former: FormerView[];
  /** What the space calls those who have no handle, by DID. */
  names: Record<string, string>;
  /** Whose repos a reader needs: the members, and those who left by revoking their own grant. */
  readable: string[];
  /** Earliest first. */
  removals: RemovalView[];
  types: TypeView[];
  projects: ProjectView[];
  views: SavedView[];
  agents: AgentView[];
  guestComments: boolean;
  /** The hosted web app that links go to. */
  site?: string;
}
