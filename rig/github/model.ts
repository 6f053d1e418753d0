import { git, type Repository } from "../git.ts";

export const OPERATOR = "operator";

export interface Pull {
  id: string;
  number: number;
  url: string;
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  state: "open" | "closed" | "merged";
  /** Rises with each change to any pull request. */
  updated: number;
  comments: string[];
}

/** What a person wrote on a pull request: a review if it has `submitted_at`, on a line if `path`. */
export interface Remark {
  pull: number;
  login: string;
  body: string;
  submitted_at?: string;
  path?: string;
  line?: number;
  diff_hunk?: string;
}

export interface CheckRun {
  name: string;
  conclusion: string | null;
  summary?: string;
  log?: string;
  /** For a job of GitHub Actions. A run's number is also that of its check suite. */
  run?: { id: number; workflow_id: number; event: string };
}

/** What the operator's token may do. Tests change it as they would edit the token. */
export interface Grants {
  /** Such a token can never read check runs, and has no scopes. */
  fineGrained: boolean;
  /** The permissions that a fine-grained one lacks. Without `contents` or `pulls` it only reads. */
  lacks: ("contents" | "pulls" | "actions" | "statuses")[];
  /** A classic one has `read:org`. */
  readsOrg: boolean;
}

export const FULL_GRANTS: Grants = { fineGrained: false, lacks: [], readsOrg: true };
export const NOT_ACCESSIBLE = "Resource not accessible by personal access token";

/** A repository on the stand-in. Tests change it directly, as people and CI would on GitHub. */
export class HostedRepository {
  readonly id: string;
  readonly pulls: Pull[] = [];
  /** By commit. */
  readonly checkRuns = new Map<string, CheckRun[]>();
  readonly statuses = new Map<string, { context: string; state: string }[]>();
  readonly remarks: Remark[] = [];
  /** By login. Anyone else can read. */
  readonly permissions = new Map<string, "admin" | "write">();
  /** The operator's role, which says nothing of what a token may do. */
  canPush = true;
  /** What it was called before it was renamed. */
  formerName?: string;
  /** A ruleset demands signed commits on every branch. */
  requiresSignatures = false;
  #clock = 0;

  constructor(
    readonly fullName: string,
    readonly url: string,
    readonly isPrivate: boolean,
    readonly git: Repository,
  ) {
    this.id = `R_${btoa(fullName)}`;
  }

  async heads(): Promise<Map<string, string>> {
    const lines = await git(this.git.path, "branch", "--format=%(refname:short) %(objectname)");
    return new Map(lines.split("\n").map((line) => line.split(" ") as [string, string]));
  }

  openPull(fields: Pick<Pull, "head" | "title"> & Partial<Pull>): Pull {
    const head = fields.head.replace(/^.*:/, "");
    if (head === fields.base) throw new Rejected(`No commits between ${head} and ${head}`);
    if (this.pulls.some((pull) => pull.head === head && pull.state === "open")) {
      throw new Rejected(`A pull request already exists for ${head}.`);
    }
    const number = this.pulls.length + 1;
    const pull: Pull = {
      id: `PR_${btoa(`${this.fullName}#${number}`)}`,
      number,
      url: `${this.url}/pull/${number}`,
      title: fields.title,
      head,
      base: fields.base ?? this.git.branch,
      body: fields.body ?? "",
      draft: fields.draft ?? false,
      state: "open",
      updated: ++this.#clock,
      comments: [],
    };
    this.pulls.push(pull);
    return pull;
  }

  update(pull: Pull, changes: Partial<Pull>): Pull {
    const given = Object.entries(changes).filter(([, value]) => value != null);
    return Object.assign(pull, Object.fromEntries(given), { updated: ++this.#clock });
  }

  /** Squashes, so the base never contains the branch's commit and only the API can tell. */
  async merge(pull: Pull): Promise<Pull> {
    const { path } = this.git;
    const tree = `${pull.head}^{tree}`;
    const squashed = await git(path, "commit-tree", tree, "-p", pull.base, "-m", pull.title);
    await git(path, "update-ref", `refs/heads/${pull.base}`, squashed);
    return this.update(pull, { state: "merged" });
  }
}

/** What GitHub itself would turn down, as opposed to a fault in the stand-in. */
export class Rejected extends Error {
  constructor(message: string, readonly status = message === "Not Found" ? 404 : 422) {
    super(message);
  }
}
