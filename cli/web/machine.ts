// What the app asks about this machine and not about a space.
import { page } from "../../core/operations/operation.ts";
import { listSpaces } from "../scope.ts";
import { DAEMON_CALLS } from "./daemon.ts";
import { mergeArtifact } from "./merge.ts";
import { NOTIFY_CALLS } from "./notify.ts";
import { PRIVATE_CALLS } from "./private.ts";

export const MACHINE_CALLS = {
  ...DAEMON_CALLS,
  ...NOTIFY_CALLS,
  ...PRIVATE_CALLS,
  spaces: page(() => ({}), listSpaces),
  mergeArtifact,
};
