import type { ArtifactSummary } from "../../core/fold/views.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import { baseOf, type Mirror } from "../git/mirror.ts";
import { operatorRemote } from "../git/remote.ts";
import type { ForgeHost, HostOptions } from "./driver.ts";
import type { Observation } from "./forge.ts";

export const BRANCH_POLL_MS = 30_000;
/** Asking a repository on this machine costs no one anything. */
export const LOCAL_POLL_MS = 3000;
const MAX_REMEMBERED = 10_000;

/** Any git remote, a local one included: there is a branch, and no pull request. */
export function plainHost({ env, entry }: HostOptions): ForgeHost {
  const pollMs = entry.pollSeconds ? entry.pollSeconds * 1000 : BRANCH_POLL_MS;
  return (repository) => ({
    remote: () => Promise.resolve(operatorRemote(repository, env)),
    pushRefusal: () => Promise.resolve(undefined),
    begin: () => Promise.resolve({}),
    observe: branchObserver(repository.kind === "local" ? LOCAL_POLL_MS : pollMs),
  });
}

/** Reports a commit as merged once the base contains it. One fetch serves every artifact. */
export function branchObserver(intervalMs: number): (
  artifact: ArtifactSummary,
  project: { mirror: Mirror; base?: string },
  signal: AbortSignal,
) => Promise<Observation | undefined> {
  let fetchedAt = 0;
  const comparedWith = new Map<string, { tip: string; state: Observation["state"]; at: number }>();
  return async ({ uri, commit }, { mirror, base }, signal) => {
    const last = comparedWith.get(uri);
    if (commit === undefined || Date.now() - (last?.at ?? 0) < intervalMs) return undefined;
    if (Date.now() - fetchedAt >= intervalMs) {
      fetchedAt = Date.now();
      await mirror.refresh(signal);
    }
    if (mirror.latest === undefined) return undefined;
    const tip = baseOf(mirror.latest, base).commit;
    const state = last?.tip === tip
      ? last.state
      : await mirror.contains(tip, checkCommitId(commit), { signal })
      ? "merged"
      : "open";
    if (comparedWith.size >= MAX_REMEMBERED) comparedWith.clear();
    comparedWith.set(uri, { tip, state, at: Date.now() });
    return { state };
  };
}
