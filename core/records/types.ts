import type { l } from "@atproto/lex-schema";
import type * as defs from "../../lexicons/generated/defs.defs.ts";
import type * as addMember from "../../lexicons/generated/addMember.defs.ts";
import type * as agent from "../../lexicons/generated/agent.defs.ts";
import type * as agentStatus from "../../lexicons/generated/agentStatus.defs.ts";
import type * as artifact from "../../lexicons/generated/artifact.defs.ts";
import type * as artifactRequest from "../../lexicons/generated/artifactRequest.defs.ts";
import type * as artifactType from "../../lexicons/generated/artifactType.defs.ts";
import type * as blessComment from "../../lexicons/generated/blessComment.defs.ts";
import type * as change from "../../lexicons/generated/change.defs.ts";
import type * as checkRequest from "../../lexicons/generated/checkRequest.defs.ts";
import type * as checkRun from "../../lexicons/generated/checkRun.defs.ts";
import type * as claim from "../../lexicons/generated/claim.defs.ts";
import type * as closeGoal from "../../lexicons/generated/closeGoal.defs.ts";
import type * as codeType from "../../lexicons/generated/codeType.defs.ts";
import type * as device from "../../lexicons/generated/device.defs.ts";
import type * as deviceAddress from "../../lexicons/generated/deviceAddress.defs.ts";
import type * as dismissal from "../../lexicons/generated/dismissal.defs.ts";
import type * as editProject from "../../lexicons/generated/editProject.defs.ts";
import type * as formerMember from "../../lexicons/generated/formerMember.defs.ts";
import type * as goal from "../../lexicons/generated/goal.defs.ts";
import type * as guestComments from "../../lexicons/generated/guestComments.defs.ts";
import type * as image from "../../lexicons/generated/image.defs.ts";
import type * as join from "../../lexicons/generated/join.defs.ts";
import type * as labelGoal from "../../lexicons/generated/labelGoal.defs.ts";
import type * as memberName from "../../lexicons/generated/memberName.defs.ts";
import type * as message from "../../lexicons/generated/message.defs.ts";
import type * as project from "../../lexicons/generated/project.defs.ts";
import type * as pullState from "../../lexicons/generated/pullState.defs.ts";
import type * as receipt from "../../lexicons/generated/receipt.defs.ts";
import type * as recordCopies from "../../lexicons/generated/recordCopies.defs.ts";
import type * as removeMember from "../../lexicons/generated/removeMember.defs.ts";
import type * as retractBlessing from "../../lexicons/generated/retractBlessing.defs.ts";
import type * as retractRequest from "../../lexicons/generated/retractRequest.defs.ts";
import type * as review from "../../lexicons/generated/review.defs.ts";
import type * as revokeDevice from "../../lexicons/generated/revokeDevice.defs.ts";
import type * as savedView from "../../lexicons/generated/savedView.defs.ts";
import type * as space from "../../lexicons/generated/space.defs.ts";
import type * as turnSpend from "../../lexicons/generated/turnSpend.defs.ts";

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

export interface Records {
  addMember: Plain<addMember.Main>;
  agent: Plain<agent.Main>;
  agentStatus: Plain<agentStatus.Main>;
  artifact: Plain<artifact.Main>;
  artifactRequest: Plain<artifactRequest.Main>;
  artifactType: Plain<artifactType.Main>;
  blessComment: Plain<blessComment.Main>;
  change: Plain<change.Main>;
  checkRequest: Plain<checkRequest.Main>;
  checkRun: Plain<checkRun.Main>;
  claim: Plain<claim.Main>;
  closeGoal: Plain<closeGoal.Main>;
  codeType: Plain<codeType.Main>;
  device: Plain<device.Main>;
  deviceAddress: Plain<deviceAddress.Main>;
  dismissal: Plain<dismissal.Main>;
  editProject: Plain<editProject.Main>;
  formerMember: Plain<formerMember.Main>;
  goal: Plain<goal.Main>;
  guestComments: Plain<guestComments.Main>;
  image: Plain<image.Main>;
  join: Plain<join.Main>;
  labelGoal: Plain<labelGoal.Main>;
  memberName: Plain<memberName.Main>;
  message: Plain<message.Main>;
  project: Plain<project.Main>;
  pullState: Plain<pullState.Main>;
  receipt: Plain<receipt.Main>;
  recordCopies: Plain<recordCopies.Main>;
  removeMember: Plain<removeMember.Main>;
  retractBlessing: Plain<retractBlessing.Main>;
  retractRequest: Plain<retractRequest.Main>;
  review: Plain<review.Main>;
  revokeDevice: Plain<revokeDevice.Main>;
  savedView: Plain<savedView.Main>;
  space: Plain<space.Main>;
  turnSpend: Plain<turnSpend.Main>;
}

/** A collection's name without the namespace. */
export type Kind = keyof Records;

/** One exact version of a record. */
export type Ref = Plain<defs.Ref>;
export type Usage = Plain<defs.Usage>;
export type Check = Plain<defs.Check>;
export type CheckResult = Plain<defs.CheckResult>;
export type ReportedWait = Plain<agentStatus.Wait>;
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
