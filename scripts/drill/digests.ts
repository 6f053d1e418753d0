import { indexDigest } from "../../core/replica/digest.ts";
import { Workspace } from "../../core/workspace.ts";
import { tempDir } from "../../rig/temp.ts";
import type { Stage } from "./stage.ts";

/** Compares each operator's replicas with the founder's. */
export async function differingDigests({ spaces, sites }: Stage): Promise<string[]> {
  const differing: string[] = [];
  for (const { name, machine } of sites) {
    await using stack = new AsyncDisposableStack();
    const workspace = stack.adopt(new Workspace(machine.dataDir), (opened) => opened.close());
    for (const [kind, { uri, index }] of Object.entries(spaces)) {
      if (indexDigest((await workspace.replica(uri)).index) === indexDigest(index)) continue;
      differing.push(`${name} differs from the founder in the ${kind} space`);
    }
  }
  return differing;
}

/** A reader that saw none of the faults, and knows only what the PDSes hold now. */
export async function newcomer({ spaces }: Stage): Promise<Workspace> {
  const workspace = new Workspace(tempDir());
  const { failures } = await (await workspace.bus(spaces.public.uri)).sync();
  if (failures.length > 0) throw new Error(`a new reader failed: ${failures[0].reason}`);
  return workspace;
}
