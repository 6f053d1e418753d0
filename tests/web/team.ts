import { addMember } from "../../core/actions/member.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import { logIn, openWorkspace } from "../pds/team.ts";
import { createAccount } from "../../rig/accounts.ts";
import { Machine } from "../../rig/machine.ts";

/**
 * A space that alice founded on a machine with the standalone binary. Each member is an action
 * context on that machine's replica. In a private space they are keys, and otherwise accounts.
 */
export async function foundTeam({ name = "Acme", closed = false } = {}) {
  const machine = new Machine({ packed: true });
  const workspace = openWorkspace(machine.dataDir);
  const identity = async (profile) =>
    closed
      ? createLocalIdentity(machine.dataDir, profile)
      : logIn(workspace, await createAccount("a", profile), profile);
  const actor = await identity("alice");
  const space = newSpaceUri(actor.did);
  if (closed) await createPrivateSpace(workspace, actor, space);
  const bus = await workspace.bus(space);
  const alice = { bus, actor };
  await createSpace(alice, { name, private: closed });
  const grant = (did, kind = "human") => addMember(alice, { did, kind, role: "member" });
  return {
    machine,
    workspace,
    space,
    index: bus.replica.index,
    alice,
    grant,
    async join(profile, kind = "human") {
      const member = { bus, actor: await identity(profile) };
      await grant(member.actor.did, kind);
      return member;
    },
    [Symbol.asyncDispose]: () => workspace.close(),
  };
}

/** Someone on another PDS, signed in on a machine of their own. */
export async function outsider(name) {
  const account = await createAccount("b", name);
  const machine = new Machine({ packed: true });
  await using workspace = openWorkspace(machine.dataDir);
  await logIn(workspace, account);
  return { ...account, machine };
}
