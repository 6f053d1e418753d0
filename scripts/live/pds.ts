import assert from "node:assert/strict";
import { createProject } from "../../core/actions/project.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import { login } from "../../core/pds/login.ts";
import { findRecord } from "../../core/pds/records.ts";
import { deleteRecord } from "../../core/pds/write.ts";
import { Workspace } from "../../core/workspace.ts";
import { tempDir } from "../../rig/temp.ts";
import type { Step } from "./report.ts";

export const PROFILE = "builder";

/** Writes a public space with one project, reads it as a stranger would, and deletes it. */
export async function checkPds(
  step: Step,
  workspace: Workspace,
  account: { identifier: string; password: string },
): Promise<void> {
  const signedIn = await step("signs in", async (signal) => {
    return (await login(workspace, { ...account, profile: PROFILE, signal })).did;
  });
  if (!signedIn) return;
  const actor = workspace.profiles.actor(PROFILE);
  const space = newSpaceUri(actor.did);
  const context = { bus: await workspace.bus(space), actor };
  const strangerDir = tempDir();
  const stranger = new Workspace(strangerDir);
  const read = async (): Promise<string[]> => {
    const bus = await stranger.bus(space);
    await bus.sync();
    return bus.replica.index.space().projects.map(({ name }) => name);
  };
  const written = [space];

  await step("a space is written, and another machine reads it", async () => {
    await createSpace(context, { name: "Radial live check" });
    assert.deepEqual(await read(), []);
  }) && await step("that machine's next poll brings a new record", async () => {
    const project = { name: "live", gitUrl: "https://radial.invalid/live/check" };
    written.push((await createProject(context, project)).uri);
    assert.deepEqual(await read(), ["live"]);
  });
  await step("the records are deleted", async (signal) => {
    for (const uri of written) {
      await deleteRecord(workspace, actor, uri, signal);
      assert.equal(await findRecord(workspace, uri, signal), undefined);
    }
  });
  await stranger.close();
  await Deno.remove(strangerDir, { recursive: true });
}
