// The git repository that the user is standing in.
import { tryGit } from "../core/git/run.ts";
import { parseGitUrl } from "../core/git/url.ts";

/** Git's output, or nothing if it answers with failure. */
export async function askGit(...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args);
  return code === 0 ? stdout.trim() : undefined;
}

/** Each remote's URL as configured, before any `insteadOf` rule. */
export async function remotes(): Promise<Map<string, string>> {
  const lines = await askGit("config", "--get-regexp", String.raw`^remote\..*\.url$`) ?? "";
  return new Map(
    [...lines.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(([, name, url]) => [name, url]),
  );
}

/** A remote's URL may hold a token, which no record may. */
export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, "$1");
}

/** What is equal for all spellings of a repository, unless the URL is one that Radial refuses. */
export function identityOf(url: string, root: string): string | undefined {
  try {
    return parseGitUrl(withoutCredentials(url), root).identity;
  } catch {
    return undefined;
  }
}
