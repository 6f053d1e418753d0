import { UnavailableError } from "../../core/errors.ts";
import type { Scope } from "../scope.ts";
import { didOf } from "./reading.ts";

/**
 * The DID to grant membership to. Every reader of a public space would poll a mistyped DID for
 * good, so it must exist. One that is only out of reach may be granted.
 */
export async function findGrantee(scope: Scope, name: string): Promise<string> {
  const { workspace, replica } = scope;
  const did = await didOf(scope, name);
  if (workspace.isPrivate(replica.space)) return did;
  await workspace.identities.document(did).catch((error) => {
    if (!(error instanceof UnavailableError)) throw error;
  });
  return did;
}
