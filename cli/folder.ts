import { parseGitUrl } from "../core/git/url.ts";
import { askGit, identityOf, remotes } from "./working-copy.ts";

/** The subfolder that the user stands in, if that is in a working copy of the repository. */
export async function localFolder(gitUrl: string): Promise<string | undefined> {
  const where = await askGit("rev-parse", "--show-toplevel", "--show-prefix").catch(() => "");
  const [root, prefix] = where?.split("\n") ?? [];
  if (!prefix) return undefined;
  const wanted = parseGitUrl(gitUrl).identity;
  const known = [root, ...(await remotes()).values()];
  if (!known.some((url) => identityOf(url, root) === wanted)) return undefined;
  // The agent has no folder that was never committed, and its name is nobody else's business.
  const committed = await askGit("cat-file", "-t", `HEAD:${prefix}`);
  return committed === "tree" ? prefix.slice(0, -1) : undefined;
}
