import { DAEMON_CALLS } from "./daemon.ts";
import { INVITATION_CALLS } from "./invitations.ts";
import { SPACE_READS } from "./space.ts";
import { WORK_READS } from "./work.ts";
import { WRITES } from "./writes.ts";

export const CALLS = {
  ...SPACE_READS,
  ...WORK_READS,
  ...DAEMON_CALLS,
  ...WRITES,
  ...INVITATION_CALLS,
};

export type CallName = keyof typeof CALLS;
export type InputOf<Name extends CallName> = NonNullable<(typeof CALLS)[Name]["input"]>;
export type OutputOf<Name extends CallName> = Awaited<ReturnType<(typeof CALLS)[Name]>>;
