import type { Issue } from "./issue.ts";
import type { RequestView } from "../fold/views.ts";
import { parseGitUrl } from "../git/url.ts";
import type { SpaceIndex } from "../replica/index.ts";

/** The line by which a pull request closes its goal's issue, unless more code is queued behind it. */
export function closingLine(index: SpaceIndex, request: RequestView): string | undefined {
  const { goal, requests } = index.target(request.target)!;
  const name = goal?.issue && nameOf(goal.issue, index.project(request.project)!.gitUrl);
  // Any member can write these fields, and a forge takes lines of a pull's text as commands.
  if (!name || !/^[\p{L}\d_]\S*$/u.test(name)) return undefined;
  const more = requests.some(({ uri, producesCode, state }) =>
    uri !== request.uri && producesCode && state === "waiting"
  );
  return `${more ? "Part of" : "Closes"} ${name}`;
}

/**
 * Gitea closes nothing that is named by its URL, and Linear and Jira look for the key. But on another
 * server `acme/app#12` would be another issue.
 */
function nameOf({ key, url = "" }: Issue, gitUrl: string): string {
  const { kind, host } = parseGitUrl(gitUrl);
  const issue = URL.parse(url);
  const same = kind === "ssh" ? issue?.hostname === host.split(":")[0] : issue?.host === host;
  return same || !key.includes("#") ? key : url;
}
