// A link to the hosted app keeps all in its fragment, so any static host serves it, and none sees it.
import { isDid } from "./identity/syntax.ts";
import { recordUri, splitUri } from "./records/uri.ts";

/** `path` is one of the app's, such as `/goals/ID`. With no `site`, the link is relative. */
export function siteLink(site: string, space: string, path = ""): string {
  const { did, rkey } = splitUri(space);
  return `${site && site.replace(/\/*$/, "/")}#/${did}/${rkey}${path}`;
}

/** The space that a link leads to. */
export function spaceOfLink(link: string): string | undefined {
  const [, did = "", rkey] = /#\/([^/?]+)\/([\w.:~-]{1,512})(?:[/?]|$)/.exec(link.trim()) ?? [];
  return isDid(did) ? recordUri(did, "space", rkey) : undefined;
}
