import type { WatchOptions } from "../bus.ts";
import type { Accounts } from "../home.ts";
import type { Replica } from "../replica/replica.ts";
import { followPds } from "./firehose.ts";
import { followJetstream, type Hints } from "./jetstream.ts";
import { hostOf } from "./xrpc.ts";

/** How often to look for members who have moved, or whose PDS could not be found before. */
const REVIEW_HOSTS_MS = 60_000;

/** Keeps Jetstream and the members' small PDSes connected, as members come, go and move. */
export function watchSpace(
  home: Accounts,
  replica: Replica,
  readable: () => string[],
  { signal, jetstream, onWake }: WatchOptions,
): void {
  if (signal.aborted) return;
  let members = readable();
  const pdsOf = new Map<string, string>();
  const streams = new Map<string, AbortController>();
  const hints: Hints = {
    connected: () => onWake(),
    wrote: (did) => members.includes(did) && onWake(did),
    changed(did): void {
      if (!members.includes(did)) return;
      home.identities.expire(did);
      onWake(did);
    },
  };
  const sendFilter = jetstream
    ? followJetstream(jetstream, () => members, hints, signal)
    : undefined;

  const closeUnused = (): void => {
    const used = new Set(members.map((did) => pdsOf.get(did)));
    for (const [pds, stream] of streams) {
      if (!signal.aborted && used.has(pds)) continue;
      stream.abort();
      streams.delete(pds);
    }
  };
  const reviewHosts = (): void =>
    void Promise.allSettled(members.map(async (did) => {
      const host = await hostOf(home, did, { signal });
      pdsOf.set(did, host.pds);
      if (signal.aborted || streams.has(host.pds)) return;
      streams.set(host.pds, new AbortController());
      followPds(host, hints, streams.get(host.pds)!.signal);
    })).then(closeUnused);

  replica.watch(signal, () => {
    const current = readable();
    if (current.join() === members.join()) return;
    const added = current.filter((did) => !members.includes(did));
    members = current;
    sendFilter?.();
    reviewHosts();
    for (const did of added) onWake(did);
  });
  const timer = setInterval(reviewHosts, REVIEW_HOSTS_MS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    closeUnused();
  });
  reviewHosts();
}
