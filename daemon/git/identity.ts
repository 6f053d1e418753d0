import { statSync } from "node:fs";
import { join } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { isRepository } from "../../core/git/local.ts";

/**
 * Returns a check that throws once another repository has taken the place of the one that was
 * allowed at `path`. It runs git only when the directory there is a new one.
 */
export function sameRepository(path: string, firstCommit: string | undefined): () => void {
  let verified: string | undefined;
  return () => {
    if (firstCommit === undefined) return;
    const [stats] = [join(path, ".git"), join(path, "objects")]
      .flatMap((place) => statSync(place, { throwIfNoEntry: false }) ?? []);
    // With nothing there, git's own complaint says more.
    if (stats === undefined) return;
    const stamp = `${stats.ino} ${stats.birthtimeMs || stats.ctimeMs}`;
    if (stamp === verified) return;
    if (!isRepository(path, firstCommit)) {
      throw new RadialError(
        `${path} is no longer the repository that was allowed for this space; run \`radiald up\` ` +
          "there to give it a space of its own, or `radiald allow` to use it in this one",
      );
    }
    verified = stamp;
  };
}
