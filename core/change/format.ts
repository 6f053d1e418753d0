// A change is what one version of some code altered, in a form that needs no git to read.
//
// Its record names a list of blobs, each gzipped JSON. The first lists the changed files: against
// the base, and against each earlier version. It also holds the first few files' contents, so one
// fetch shows something however large the change is. The other blobs hold the remaining contents.

export const CHANGE_FORMAT = 1;
export const CHANGE_MEDIA_TYPE = "application/gzip";
export const MAX_FILES = 3000;
/** Of one file's hunks, of its whole text, and of one picture. */
export const MAX_FILE_BYTES = 1_000_000;
/** Of all contents together. */
export const MAX_CHANGE_BYTES = 20_000_000;
/** How many earlier versions a change is compared with. */
export const MAX_EARLIER_VERSIONS = 10;

export interface ChangedFile {
  path: string;
  /** Where a renamed file was. */
  from?: string;
  /** The old and new path with one character for each byte, if either is not UTF-8. */
  pathBytes?: [string, string];
  status: "added" | "deleted" | "modified" | "renamed";
  additions: number;
  deletions: number;
  /** Git's id and mode for each side. They are zeros on a side that has no file. */
  before: string;
  after: string;
  modes: [string, string];
  binary?: boolean;
  /** Its hunks are not UTF-8. They can be read, with U+FFFD for some bytes, but not applied. */
  lossy?: boolean;
  generated?: boolean;
  /** The blob that holds its content. Absent past a size limit. */
  part?: number;
  /** Of its hunks. */
  length: number;
}

export interface Content {
  /** As git prints them, from the first `@@`. */
  hunks: string;
  /** The whole of the new file, unless it is too large or the hunks say it all. */
  text?: string;
  /** In base64. */
  pictures?: { before?: string; after?: string };
}

export interface Comparison {
  /** The URI of an earlier version. Absent for the base. */
  since?: string;
  files: ChangedFile[];
  /** How many files there were no room to list. */
  unlisted: number;
}

export interface Part {
  format: typeof CHANGE_FORMAT;
  comparisons?: Comparison[];
  /** By `contentKey`. */
  contents: Record<string, Content>;
}

export function contentKey({ before, after }: Pick<ChangedFile, "before" | "after">): string {
  return `${before}..${after}`;
}
