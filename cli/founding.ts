import { nameMember } from "../core/actions/name.ts";
import { createSpace, draftSpace, newSpaceUri } from "../core/actions/space.ts";
import { RadialError } from "../core/errors.ts";
import { usualName } from "../core/identity/usual-name.ts";
import { setDefaultSpace } from "./default-space.ts";
import { openWorkspace, profileName } from "./scope.ts";

interface Founding {
  profile?: string;
  name: string;
  description?: string;
  private?: boolean;
  builtins?: boolean;
}

/** Creates a space and makes it the default. If that fails, no replica of it is left behind. */
export async function foundSpace(input: Founding): ReturnType<typeof createSpace> {
  const workspace = openWorkspace();
  const actor = workspace.profiles.actor(profileName(input));
  if (!input.private && actor.did.startsWith("did:key:")) {
    throw new RadialError(
      `the profile ${actor.profile} has no PDS to publish to; add --private, or run \`radial auth login\``,
    );
  }
  const uri = newSpaceUri(actor.did);
  // Refuses a bad name before a private replica, which is never dropped, has been made.
  draftSpace(uri, input);
  try {
    if (input.private) {
      await (await import("../core/private/create.ts")).createPrivateSpace(
        workspace,
        actor,
        uri,
      );
    }
    const context = { bus: await workspace.bus(uri), actor };
    const created = await createSpace(context, input);
    if (actor.did.startsWith("did:key:")) {
      await nameMember(context, { did: actor.did, name: await usualName() });
    }
    await setDefaultSpace(uri);
    return created;
  } catch (error) {
    if (!input.private) await workspace.forget(uri);
    throw error;
  }
}
