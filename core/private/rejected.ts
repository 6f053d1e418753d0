import { RadialError } from "../errors.ts";

export type Rejection =
  | "malformed envelope"
  | "oversized envelope"
  | "newer envelope"
  | "other-space envelope"
  | "forged or altered envelope"
  | "second genesis"
  | "founder key mismatch"
  | "blob mismatch"
  | "oversized blob"
  | "malformed frame"
  | "oversized frame"
  | "malformed archive"
  | "truncated archive";

/** Something from a peer or a file that a replica will not take. The message starts with its name. */
export class RejectedDataError extends RadialError {
  override name = "RejectedDataError";

  constructor(readonly reason: Rejection, detail: string) {
    super(`${reason}: ${detail}`);
  }
}
