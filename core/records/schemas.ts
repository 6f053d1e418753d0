import type { l } from "@atproto/lex-schema";
import { main as addMember } from "../../lexicons/generated/addMember.defs.ts";
import { main as agent } from "../../lexicons/generated/agent.defs.ts";
import { main as agentStatus } from "../../lexicons/generated/agentStatus.defs.ts";
import { main as artifact } from "../../lexicons/generated/artifact.defs.ts";
import { main as artifactRequest } from "../../lexicons/generated/artifactRequest.defs.ts";
import { main as artifactType } from "../../lexicons/generated/artifactType.defs.ts";
import { main as blessComment } from "../../lexicons/generated/blessComment.defs.ts";
import { main as change } from "../../lexicons/generated/change.defs.ts";
import { main as checkRequest } from "../../lexicons/generated/checkRequest.defs.ts";
import { main as checkRun } from "../../lexicons/generated/checkRun.defs.ts";
import { main as claim } from "../../lexicons/generated/claim.defs.ts";
import { main as closeGoal } from "../../lexicons/generated/closeGoal.defs.ts";
import { main as codeType } from "../../lexicons/generated/codeType.defs.ts";
import { main as device } from "../../lexicons/generated/device.defs.ts";
import { main as deviceAddress } from "../../lexicons/generated/deviceAddress.defs.ts";
import { main as dismissal } from "../../lexicons/generated/dismissal.defs.ts";
import { main as editProject } from "../../lexicons/generated/editProject.defs.ts";
import { main as formerMember } from "../../lexicons/generated/formerMember.defs.ts";
import { main as goal } from "../../lexicons/generated/goal.defs.ts";
import { main as guestComments } from "../../lexicons/generated/guestComments.defs.ts";
import { main as image } from "../../lexicons/generated/image.defs.ts";
import { main as join } from "../../lexicons/generated/join.defs.ts";
import { main as labelGoal } from "../../lexicons/generated/labelGoal.defs.ts";
import { main as memberName } from "../../lexicons/generated/memberName.defs.ts";
import { main as message } from "../../lexicons/generated/message.defs.ts";
import { main as project } from "../../lexicons/generated/project.defs.ts";
import { main as pullState } from "../../lexicons/generated/pullState.defs.ts";
import { main as receipt } from "../../lexicons/generated/receipt.defs.ts";
import { main as recordCopies } from "../../lexicons/generated/recordCopies.defs.ts";
import { main as removeMember } from "../../lexicons/generated/removeMember.defs.ts";
import { main as retractBlessing } from "../../lexicons/generated/retractBlessing.defs.ts";
import { main as retractRequest } from "../../lexicons/generated/retractRequest.defs.ts";
import { main as review } from "../../lexicons/generated/review.defs.ts";
import { main as revokeDevice } from "../../lexicons/generated/revokeDevice.defs.ts";
import { main as savedView } from "../../lexicons/generated/savedView.defs.ts";
import { main as space } from "../../lexicons/generated/space.defs.ts";
import { main as turnSpend } from "../../lexicons/generated/turnSpend.defs.ts";
import type { Kind } from "./types.ts";

export const SCHEMAS: Record<Kind, l.RecordSchema> = {
  addMember,
  agent,
  agentStatus,
  artifact,
  artifactRequest,
  artifactType,
  blessComment,
  change,
  checkRequest,
  checkRun,
  claim,
  closeGoal,
  codeType,
  device,
  deviceAddress,
  dismissal,
  editProject,
  formerMember,
  goal,
  guestComments,
  image,
  join,
  labelGoal,
  memberName,
  message,
  project,
  pullState,
  receipt,
  recordCopies,
  removeMember,
  retractBlessing,
  retractRequest,
  review,
  revokeDevice,
  savedView,
  space,
  turnSpend,
};
