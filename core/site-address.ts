import { RadialError, UsageError } from "./errors.ts";

/** The folder that `text` names, ending in a slash, if the app can sign people in from there. */
export function siteFolder(text: string): string | undefined {
  const url = URL.parse(text.trim());
  const loopback = ["localhost", "127.0.0.1", "[::1]"].includes(url?.hostname ?? "");
  if (!url || !(url.protocol === "https:" || (url.protocol === "http:" && loopback))) return;
  const folder = url.origin + url.pathname.replace(/(\/index\.html|\/)?$/, "/");
  // It goes into Markdown and terminals as it is.
  return /^[\w.~%:/[\]-]+$/.test(folder) ? folder : undefined;
}

export function requireSiteFolder(text: string): string {
  const folder = siteFolder(text);
  if (folder) return folder;
  throw new UsageError(
    `${JSON.stringify(text.slice(0, 100))} is not a site's address; give a plain https URL, ` +
      "such as https://acme.example/radial/",
  );
}

export function requireSiteCanRead(space: { private: boolean }): void {
  if (space.private) throw new RadialError("a site cannot read a private space; use `radial web`");
}
