import type { Target } from "../build/targets.ts";

export interface PackageJob {
  target: Target;
  /** The directory that a build for `target` filled. */
  binaries: string;
  out: string;
  /** As `Name <address>`. Default: the last committer. */
  maintainer?: string;
  /** Compresses as little as each format allows. */
  fast?: boolean;
}

/** Makes one package in the empty directory `work`, and returns its path there. */
export type Format = (job: PackageJob, work: string) => Promise<string>;
