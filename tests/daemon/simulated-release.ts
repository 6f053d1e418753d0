// A daemon of the first release: its own validator, fold and `decide`, which see every record at once.
import { formatRef, kindOf, pin, splitUri } from "../../core/records/uri.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { NOTHING_SPENT } from "../../daemon/decide/budget.ts";
import { SPACE } from "../core/team.ts";
import * as release from "../fixtures/reader-1.js";
import { type Repos, TYPES } from "./simulated-space.ts";
import type { World } from "./simulated-world.ts";

const LOOK_EVERY_MS = 10_000;

/** Returns the list of the requests that it starts, each of which it answers at once. */
export function runFirstRelease(world: World, repos: Repos, did: string): string[] {
  const started = [];
  const settings = { ...parseConfig({}).run, concurrency: 100 };
  const valid = new Map();
  let seq;
  repos.publish(did, "agent", { harness: "claude", artifactTypes: TYPES }, "bot");
  const look = () => {
    if (seq === (seq = repos.truth.seq())) return;
    const records = repos.records()
      .map((record) => ({ ...record, did: splitUri(record.uri).did, kind: kindOf(record.uri) }))
      .filter(({ cid, kind, value }) =>
        valid.get(cid) ?? valid.set(cid, !release.problemWith(kind, value)).get(cid)
      );
    const parts = Map.groupBy(records, release.partitionOf);
    const { view } = release.foldSpace(SPACE, parts.get(""));
    const rules = new release.SpaceRules(view);
    const requests = [...parts]
      .flatMap(([uri, held]) => uri && release.foldTarget(rules, uri, held).view?.requests || [])
      .filter(({ state }) => state === "open");
    const { steps } = release.decide({
      ...{ now: world.now, settings, notes: new Map(), unwritten: new Map(), pauses: new Map() },
      ...{ turns: [], checking: 0, today: { total: NOTHING_SPENT, byRequester: new Map() } },
      spaces: [{
        ...{ uri: SPACE, requests, unreviewed: [], unchecked: [], agents: view.agents },
        seenAt: new Map(requests.map((request) => [formatRef(request), 0])),
        workers: [{ profile: "bot", did, harness: "claude", types: TYPES }],
        access: new Map(view.projects.map(({ uri }) => [uri, {}])),
      }],
    });
    for (const { request } of steps.filter(({ kind }) => kind === "start")) {
      const { uri, goal, type } = request;
      started.push(uri);
      repos.publish(did, "artifact", { goal, request: pin(request), type, body: "Done." });
    }
  };
  world.after(LOOK_EVERY_MS, look, undefined, true);
  return started;
}
