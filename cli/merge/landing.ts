import { RadialError } from "../../core/errors.ts";
import type { GitUrl } from "../../core/git/url.ts";

export type Method = "merge" | "squash" | "rebase";

/** What is to be merged. Its names have been checked, so none can be read as an option. */
export interface Work {
  id: string;
  title: string;
  repository: GitUrl;
  commit: string;
  branch?: string;
  /** Absent for the repository's default branch. */
  base?: string;
  /** Where the diff that was reviewed starts. Absent if the base need not hold it. */
  baseCommit?: string;
  pr?: string;
  method: Method;
  interactive?: boolean;
}

export interface Landing {
  /** Moves the base or changes nothing. */
  merge(): Promise<{ into: string; commit: string }>;
  /** Only while it is still at the merged commit. */
  deleteBranch(): Promise<void>;
}

/** A refusal that `--force` overrides. Each obstacle is a clause about the work. */
export class ForcibleError extends RadialError {
  override name = "ForcibleError";
  constructor(id: string, readonly obstacles: string[]) {
    super(
      `${id} was not merged: ${obstacles.join(", and ")}; ` +
        `\`radial artifact merge ${id} --force\` merges it anyway`,
    );
  }
}

export class ConflictError extends RadialError {
  override name = "ConflictError";
}

export function conflict({ id }: Work, base: string, files = ""): ConflictError {
  return new ConflictError(
    `${id} no longer merges cleanly into ${base}${
      files && ` (${files})`
    }, so nothing was changed; ` +
      `have the agent update it with \`radial run --revise ${id}\``,
  );
}

export function unreviewed({ id, baseCommit }: Work, base: string): ForcibleError {
  const start = baseCommit!.slice(0, 12);
  return new ForcibleError(id, [
    `it is built on ${start}, which ${base} lacks, so it would bring in commits that its diff does not show`,
  ]);
}
