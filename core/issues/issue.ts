// What every importer yields, whichever tracker it reads.
import { RadialError } from "../errors.ts";
import type { GitUrl } from "../git/url.ts";
import type { Records } from "../records/types.ts";

/** An issue as its goal stores it. All of it was written outside the space. */
export type Issue = NonNullable<Records["goal"]["issue"]>;

/** An export may leave columns out. What it `lacks` stays as an earlier import had it. */
export type FoundIssue = Issue & { lacks?: ("body" | "labels" | "state")[] };

export interface IssueFilter {
  /** An issue must carry every one. */
  labels: string[];
  state: "open" | "closed" | "all";
}

/** Reads below one repository in a forge's REST API, as the person if they have a token there. */
export interface ForgeReader {
  /** How to get a token. */
  remedy: string;
  /** Nothing if it is not there, or is hidden. */
  find<T>(path: string): Promise<T | undefined>;
  /** Every page. `path` ends with its query. */
  list<T>(path: string): Promise<T[]>;
}

export const IMPORTER_NAMES = ["github", "gitea", "gitlab", "file"] as const;
export type ImporterName = (typeof IMPORTER_NAMES)[number];
export type ForgeKind = Exclude<ImporterName, "file">;

export interface ImportJob {
  /** A repository or one issue's URL, or for a file its text. */
  source: string;
  /** The tracker's address, for a file that has no links. */
  url?: string;
  filter: IssueFilter;
  /** The git URL of the project that the issues are for. */
  gitUrl: string;
  /** Issues that were imported before, are open as far as the space knows, and fit the filter. */
  known(): Pick<Issue, "url">[];
  forge(kind: ForgeKind, repository: GitUrl): Promise<ForgeReader>;
  warn(text: string): void;
}

export interface Found {
  /** For messages. */
  name: string;
  /** Anyone can read them where they are. */
  isPublic: boolean;
  /** Those that fit the filter, and perhaps others. */
  issues: FoundIssue[];
  /** One issue was named, so no filter applies. */
  named?: boolean;
}

export interface Importer {
  read(job: ImportJob): Promise<Found> | Found;
}

/** Issues that are not public would be written to a public space. */
export class ConsentError extends RadialError {
  constructor(readonly effect: string) {
    super(
      `${effect}; a person can agree to that with \`radial import --publish\`, or in the web app`,
    );
  }
}
