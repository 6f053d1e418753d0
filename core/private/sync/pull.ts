// The asking side of each request. A replica only ever pulls: to push is to ask the peer to pull.
import { UnavailableError } from "../../errors.ts";
import type { HeldBlob } from "../blobs.ts";
import { type Range, rangeOf, refine } from "../ranges.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";
import type { Channel } from "../wire/channel.ts";
import { MAX_RANGES_PER_REQUEST } from "../wire/messages.ts";
import { Intake } from "./intake.ts";

/** A pass is repeated when envelopes were deferred, or dropped by the quarantine. */
const MAX_PASSES = 8;

type Open = () => Promise<Channel>;

/** Fetches every envelope that the peer holds and this replica does not. */
export async function pullEnvelopes(
  space: PrivateSpace,
  open: Open,
  signal: AbortSignal,
): Promise<void> {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const before = space.store.fingerprint("").count;
    const intake = new Intake(space, signal);
    const pending = [rangeOf(space.store, "")];
    while (pending.length > 0) {
      using channel = await open();
      const asked = pending.splice(-MAX_RANGES_PER_REQUEST);
      const unresolved = await ask(channel, asked, intake).finally(() => intake.settled());
      for (const range of refine(space.store, unresolved)) pending.push(range);
    }
    const { waiting } = await intake.settled();
    const incomplete = waiting > 0 || intake.deferred;
    if (!incomplete || space.store.fingerprint("").count === before) return;
  }
}

async function ask(channel: Channel, ranges: Range[], intake: Intake): Promise<Range[]> {
  await channel.send({ t: "ranges", ranges });
  while (true) {
    const reply = await channel.receive(["envelopes", "unresolved", "absent"]);
    if (reply.t === "absent") throw new UnavailableError("it has not caught up itself");
    if (reply.t === "envelopes") {
      await intake.takeFrame(reply.envelopes);
      continue;
    }
    // Only a range that was asked about and can still be split, once: so the search ends.
    const open = new Set(ranges.filter(({ ids }) => !ids).map(({ prefix }) => prefix));
    if (reply.ranges.every(({ prefix }) => open.delete(prefix))) return reply.ranges;
    throw new RejectedDataError(
      "malformed frame",
      "it answers for a range that was not asked about",
    );
  }
}

/** Returns whether the peer had it. */
export async function pullBlob(
  space: PrivateSpace,
  open: Open,
  { cid, size }: HeldBlob,
): Promise<boolean> {
  using channel = await open();
  await channel.send({ t: "blob", cid });
  let reply = await channel.receive(["chunk", "done", "absent"]);
  if (reply.t === "absent") return false;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let left = size; reply.t === "chunk"; reply = await channel.receive(["chunk", "done"])) {
      left -= reply.bytes.length;
      if (left < 0 || reply.bytes.length === 0) {
        throw new RejectedDataError(
          "blob mismatch",
          `${cid} is not the ${size} bytes that its record says`,
        );
      }
      yield reply.bytes;
    }
  }
  await space.blobs.add(chunks(), cid);
  return true;
}
