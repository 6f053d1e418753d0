// The address of an issue in Linear or Jira. It tells one tracker's WEB-7 from another's.
import { UsageError } from "../errors.ts";
import type { Issue } from "./issue.ts";

const LINEAR = /^https?:\/\/linear\.app\/([^/?#]+)/i;
const ISSUE_PAGE = /^https?:\/\/(?:linear\.app\/[^/]+\/issue|\S+\/browse)\/([\p{L}\d_]+-\d+)/iu;
/** A Jira of one's own may be below a path, which ends where one of its pages starts. */
const JIRA_PAGE = /\/(browse|issues|projects|secure|rest)(\/.*)?$|\/+$/;

/** `site` is the address of any page of the tracker. */
export function linkTo(site: string, key: string): Required<Pick<Issue, "id" | "key" | "url">> {
  const url = /^https?:\/\/\S+$/i.test(site) && URL.parse(site);
  const workspace = LINEAR.exec(site)?.[1].toLowerCase();
  if (!url || url.host === "linear.app" && !workspace) {
    throw new UsageError(
      `${site} is no tracker's address; give one such as https://acme.atlassian.net or https://linear.app/acme`,
    );
  }
  if (workspace) {
    const tracker = `linear.app/${workspace}`;
    return { id: `${tracker}:${key}`, key, url: `https://${tracker}/issue/${key}` };
  }
  const path = url.host.endsWith(".atlassian.net") ? "" : url.pathname.replace(JIRA_PAGE, "");
  return { id: `${url.host}:${key}`, key, url: `${url.origin}${path}/browse/${key}` };
}

/** Nothing if it is not the page of an issue. */
export function linkAt(url: string): ReturnType<typeof linkTo> | undefined {
  const key = ISSUE_PAGE.exec(url)?.[1].toUpperCase();
  return key && URL.canParse(url) ? linkTo(url.split(/\s/)[0], key) : undefined;
}
