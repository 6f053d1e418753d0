import type { l } from "@atproto/lex-schema";
import type * as defs from "../../lexicons/generated/defs.defs.ts";
import type * as agentStatus from "../../lexicons/generated/agentStatus.defs.ts";
import type * as artifact from "../../lexicons/generated/artifact.defs.ts";
import type * as claim from "../../lexicons/generated/claim.defs.ts";
import type * as message from "../../lexicons/generated/message.defs.ts";
import type * as records from "../../lexicons/generated/records.ts";
import type * as review from "../../lexicons/generated/review.defs.ts";

/** A blob as it appears in a record's JSON form. */
export interface BlobRef {
  $type: "blob";
  ref: { $link: string };
  mimeType: string;
  size: number;
}

/** A generated type as plain JSON: string formats are the validator's job, not the compiler's. */
type Plain<T> = T extends `${string}:${string}` ? string
  : T extends string | number | boolean | undefined ? T
  : T extends l.BlobRef ? BlobRef
  : T extends (infer Item)[] ? Plain<Item>[]
  : { [Key in keyof T as Exclude<Key, "$type">]: Plain<T[Key]> };

export type Records = { [K in Kind]: Plain<l.Infer<(typeof records)[K]>> };

/** A collection's name without the namespace. */
export type Kind = keyof typeof records;

/** One exact version of a record. */
export type Ref = Plain<defs.Ref>;
export type Usage = Plain<defs.Usage>;
export type Check = Plain<defs.Check>;
export type CheckResult = Plain<defs.CheckResult>;
export type ReportedWait = Plain<agentStatus.Wait>;
export type Progress = Plain<claim.Progress>;
export type Finding = Plain<review.Finding>;
export type Place = Plain<message.Place>;
export type Response = Plain<artifact.Response>;

/** A valid record, with where it was found. */
export interface Stored<K extends Kind = Kind> extends Ref {
  /** `shortId(uri)`. */
  id: string;
  did: string;
  kind: K;
  value: Records[K];
}
