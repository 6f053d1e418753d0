// The processor time, on all threads, that a replica spends on one frame built to be costly.
import { Buffer } from "node:buffer";
import process from "node:process";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import { compare } from "../../core/private/ranges.ts";
import { RejectedDataError } from "../../core/private/rejected.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { Intake } from "../../core/private/sync/intake.ts";
import { MAX_FRAME_BYTES, readFrame } from "../../core/private/wire/frame.ts";
import { fromWire } from "../../core/private/wire/messages.ts";
import { Workspace } from "../../core/workspace.ts";
import { tempDir } from "../../rig/temp.ts";
import { costlyFrames } from "./costly-frames.ts";
import { type BenchOptions, type Figure, figure } from "./figure.ts";

const BUDGET_MS = 100;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const workspace = new Workspace(tempDir());
  const actor = await createLocalIdentity(workspace.directory, "me");
  const uri = newSpaceUri(actor.did);
  await createPrivateSpace(workspace, actor, uri);
  await createSpace({ bus: await workspace.bus(uri), actor }, { name: "Frames", private: true });
  using space = PrivateSpace.open(workspace, uri);
  const [genuine] = space.store.select(({ kind }) => kind === "space");

  const figures: Figure[] = [];
  for (const [name, frame] of Object.entries(costlyFrames(genuine))) {
    const value: number[] = [];
    for (let run = 0; run < (quick ? 3 : 9); run++) {
      space.replica.db.exec("DELETE FROM quarantine");
      const before = process.cpuUsage();
      await receive(space, frame).catch((error) => {
        if (!(error instanceof RejectedDataError)) throw error;
      });
      const { user, system } = process.cpuUsage(before);
      value.push((user + system) / 1000);
    }
    const against = { baseline: BUDGET_MS, unit: "ms", atMost: 1 };
    figures.push(figure({ name: `private frame of ${name}, processor time`, value, ...against }));
  }
  return figures;
}

async function receive(space: PrivateSpace, frame: Uint8Array): Promise<void> {
  let at = 0;
  const read = (length: number): Promise<Uint8Array> =>
    Promise.resolve(Buffer.from(frame.subarray(at, at += length)));
  const message = fromWire(await readFrame({ read }, MAX_FRAME_BYTES));
  if (message.t === "ranges") compare(space.store, message.ranges);
  if (message.t !== "envelopes") return;
  const intake = new Intake(space, new AbortController().signal);
  await intake.takeFrame(message.envelopes);
  await intake.settled();
}
