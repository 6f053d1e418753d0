import { git, type Repository } from "../git.ts";

// deno-lint-ignore no-explicit-any
export type Json = any;

export const ROLES = { guest: 10, reporter: 20, developer: 30, maintainer: 40 };

export interface User {
  id: number;
  username: string;
}

export interface MergeRequest {
  iid: number;
  title: string;
  description: string;
  state: "opened" | "closed" | "merged";
  source_branch: string;
  target_branch: string;
  sha: string;
  merge_commit_sha: string | null;
  /** Rises with each change to any merge request. */
  updated: number;
  notes: { author: User; body: string; system?: boolean; internal?: boolean; position?: Json }[];
}

export interface Pipeline {
  sha: string;
  ref: string;
  status: string;
  source?: string;
  jobs?: { name: string; status: string; allow_failure?: boolean; log?: string }[];
}

/** What GitLab itself would turn down, as opposed to a fault in the stand-in. */
export class Rejected extends Error {
  constructor(readonly status: number, readonly body: object) {
    super(JSON.stringify(body));
  }
}

export function notFound(what: string): never {
  throw new Rejected(404, { message: `404 ${what} Not Found` });
}

/** A project on the stand-in. Tests change it directly, as people and CI would on GitLab. */
export class Project {
  readonly mergeRequests: MergeRequest[] = [];
  /** A pipeline's id is its place here, from 1. */
  readonly pipelines: Pipeline[] = [];
  /** Access levels by user id. */
  readonly members = new Map<number, number>();
  archived = false;
  hidesPipelines = false;
  #clock = 0;

  constructor(
    readonly id: number,
    readonly path: string,
    readonly url: string,
    readonly git: Repository,
  ) {}

  run(...args: string[]): Promise<string> {
    return git(this.git.path, ...args);
  }

  head(branch: string): Promise<string | undefined> {
    return this.run("rev-parse", "--verify", `refs/heads/${branch}`).catch(() => undefined);
  }

  /** Open merge requests follow their branch, and one whose base has it counts as merged. */
  async refresh(): Promise<void> {
    for (const request of this.mergeRequests.filter(({ state }) => state === "opened")) {
      const sha = await this.head(request.source_branch);
      if (sha === undefined) this.update(request, { state: "closed" });
      else if (sha !== request.sha) this.update(request, { sha });
      else if (await this.run("branch", "--contains", sha, "--list", request.target_branch)) {
        this.update(request, { state: "merged" });
      }
    }
  }

  update(request: MergeRequest, changes: Partial<MergeRequest>): MergeRequest {
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    return Object.assign(request, Object.fromEntries(given), { updated: ++this.#clock });
  }

  /** Nothing if they conflict. */
  mergedTree({ target_branch, sha }: MergeRequest): Promise<string | undefined> {
    return this.run("merge-tree", "--write-tree", target_branch, sha).catch(() => undefined);
  }

  async merge(request: MergeRequest, squash = false): Promise<MergeRequest> {
    const { target_branch: base, title, sha } = request;
    const tree = await this.mergedTree(request);
    if (!tree) throw new Rejected(422, { message: "Branch cannot be merged" });
    const second = squash ? await this.run("commit-tree", tree, "-p", base, "-m", title) : sha;
    const merged = await this.run("commit-tree", tree, "-p", base, "-p", second, "-m", "Merge");
    await this.run("update-ref", `refs/heads/${base}`, merged);
    return this.update(request, { state: "merged", merge_commit_sha: merged });
  }

  /** Runs `/merge` and `/close`, and takes them out. Stricter than GitLab, it spares no code block. */
  async quickActions(request: MergeRequest, text: string): Promise<string> {
    const command = /(?<=^|\n)\/(merge|close)(?: [^\n]*)?(?:\s*\n|$)/gi;
    const plain = text.replaceAll("\r", "");
    for (const [, name] of plain.matchAll(command)) {
      if (name.toLowerCase() === "merge") await this.merge(request);
      else this.update(request, { state: "closed" });
    }
    return plain.replace(command, "").trimEnd();
  }
}
