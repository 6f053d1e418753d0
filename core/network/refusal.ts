import { shellWord } from "../text/shell.ts";

/** A host that a sandbox tried to reach and was kept from. */
export interface RefusedHost {
  /** As `radiald allow --host` takes it. */
  host: string;
  /** Completes "which …". */
  reason: string;
  /** Allowing the host would lift the refusal. */
  allowable: boolean;
}

export function describeRefusal({ host, reason, allowable }: RefusedHost): string {
  const remedy = ` The operator can run \`radiald allow --host ${shellWord(host)}\`.`;
  return `Radial refused ${host}, which ${reason}.${allowable ? remedy : ""}`;
}
