export const IMAGE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
export const IMAGE_NODE = "/usr/local/bin/node";
/** Only the turn image has this file, and those built from it. */
export const IMAGE_MARK = "/usr/local/share/radial/provision.sh";

/** What the turn image has that another image may have to be given. */
export const IMAGE_PROGRAMS: ReadonlySet<string> = new Set(
  ["git", "gh", "node", "npm", "micromamba"],
);
