/** These speak of an account's standing or presence now, so no copy of one ever counts. */
const NEVER_COPIED: ReadonlySet<string> = new Set([
  "space",
  "addMember",
  "removeMember",
  "formerMember",
  "recordCopies",
  "memberName",
  "revokeDevice",
  "agent",
  "agentStatus",
  "claim",
  "dismissal",
  "savedView",
  "device",
  "deviceAddress",
  "join",
]);

/** A claim is copied only to keep count of the turns that a request has had. */
export function mayBeCopy(kind: string): boolean {
  return canBeCopied(kind) || kind === "claim";
}

export function canBeCopied(kind: string): boolean {
  return !NEVER_COPIED.has(kind);
}
