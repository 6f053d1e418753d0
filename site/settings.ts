/** What `deno task site` was told. */
export interface SiteSettings {
  plc?: string;
  /** A browser cannot ask DNS about a handle. */
  handleResolver: string;
  jetstream?: string;
  backlinks?: string;
  /** What a sign-in asks for. */
  scope: string;
}

declare const SITE_SETTINGS: SiteSettings;

export const settings: SiteSettings = SITE_SETTINGS;
