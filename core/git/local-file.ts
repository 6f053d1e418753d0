import { tryGit } from "./run.ts";

/**
 * A file at a commit, from the project's own path or else the working directory. It is `null` if the
 * commit has no such file, and absent if neither place has the commit. With no commit, only the
 * project's own path can tell.
 */
export async function localFile(
  gitUrl: string,
  commit: string | undefined,
  path: string,
): Promise<string | null | undefined> {
  for (const directory of [gitUrl.startsWith("/") && gitUrl, commit && "."]) {
    if (!directory) continue;
    const read = (...args: string[]): ReturnType<typeof tryGit> =>
      tryGit(["-C", directory, "cat-file", ...args]);
    if ((await read("-e", `${commit ?? "HEAD"}^{commit}`)).code !== 0) continue;
    const { code, stdout } = await read("blob", `${commit ?? "HEAD"}:${path}`);
    return code === 0 ? stdout : null;
  }
  return undefined;
}
