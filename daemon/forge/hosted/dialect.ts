import type { PullComment } from "../forge.ts";
import type { FailedJob } from "../job-logs.ts";
import type { PullSource } from "../observer.ts";

/** What the daemon sets on a pull. There is no field here that merges or approves. */
export interface PullFields {
  title?: string;
  body?: string;
  branch?: string;
  base?: string;
  closed?: true;
}

export interface Description {
  path: string;
  archived: boolean;
  pulls: boolean;
  /** Where git does not tell. */
  readOnly?: boolean;
}

/** What differs between Gitea and GitLab, for one repository. */
export interface Dialect {
  /** The query for the pulls that changed last. */
  recent: string;
  /** The query for open pulls, among which are all those from this branch. */
  openFrom(branch: string): string;
  updateMethod: string;
  /** The fields as the API names them. */
  encode(fields: PullFields): object;
  describe(signal: AbortSignal): Promise<Description>;
  /** Whether the token is known to lack a scope that git does not need. */
  lacksScope(signal: AbortSignal): Promise<boolean>;
  ci: PullSource["ci"];
  failedJobs(
    pull: { number: number; branch: string; commit: string },
    signal: AbortSignal,
  ): Promise<FailedJob[]>;
  comments(number: number, signal: AbortSignal): Promise<PullComment[]>;
  comment(number: number, body: string, signal: AbortSignal): Promise<unknown>;
}
