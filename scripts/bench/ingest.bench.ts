// Ingest against the real PDS with 40 ms added to every request, beside a reader that polls
// `listRecords` for each collection of each member.
import { rmSync } from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Bus } from "../../core/bus.ts";
import { FIRST_GOALS } from "../../core/pds/newest-first.ts";
import { MAX_READS_PER_HOST } from "../../core/pds/reads.ts";
import type { PublicRecord } from "../../core/pds/records.ts";
import { xrpc } from "../../core/pds/xrpc.ts";
import { SCHEMAS } from "../../core/records/schemas.ts";
import { nextTid } from "../../core/records/tid.ts";
import type { Kind } from "../../core/records/types.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { problemWith } from "../../core/records/validate.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { Workspace } from "../../core/workspace.ts";
import { type Account, createAccount } from "../../rig/accounts.ts";
import { tempDir } from "../../rig/temp.ts";
import { type Corpus, generateCorpus, publishCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";

const MEMBERS = 20;
const ADDED_LATENCY_MS = 40;
const SMALL_SPACE = 1000;
const PAGE_SIZE = 100;
/** A reader of a public space has no use for the private-space directory. */
const POLLED_KINDS = (Object.keys(SCHEMAS) as Kind[])
  .filter((kind) => !["device", "deviceAddress", "join"].includes(kind));

interface Space {
  corpus: Corpus;
  accounts: Account[];
}

type Reader = (workspace: Workspace, bus: Bus) => Promise<void>;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const spaces: Space[] = [];
  const figures: Figure[] = [];
  for (const records of quick ? [SMALL_SPACE, 6000] : [SMALL_SPACE, 100_000]) {
    process.stderr.write(`ingest: publishing ${records} records\n`);
    spaces.push(await publishSpace(records));
    figures.push(...await compareReaders(spaces.at(-1)!, quick ? 1 : 3));
  }
  return [...figures, ...await oneNewRecord(spaces, quick ? 5 : 40)];
}

async function publishSpace(records: number): Promise<Space> {
  const accounts = await Promise.all(
    Array.from({ length: MEMBERS }, (_, i) => createAccount(i % 2 ? "a" : "b")),
  );
  const corpus = generateCorpus({ records, members: accounts.map(({ did }) => did) });
  await publishCorpus(corpus, accounts);
  return { corpus, accounts };
}

const sync: Reader = async (_, bus) => {
  const [failure] = (await bus.sync()).failures;
  if (failure) throw new Error(failure.reason);
};

const firstGoals = ({ replica }: Bus): string =>
  JSON.stringify(replica.index.goals({ state: "live", limit: FIRST_GOALS }));

/** Allowed as many requests at once as `sync` is, with the same validation, storage and fold. */
const poll: Reader = async (workspace, { replica }) => {
  const limits = new Map<string, ReturnType<typeof pLimit>>();
  const started = new Set<string>();
  const rev = nextTid();
  const list = async (pds: string, repo: string, kind: Kind): Promise<PublicRecord[]> => {
    const found: PublicRecord[] = [];
    let cursor: string | undefined;
    while (true) {
      const params = { repo, collection: collectionOf(kind), limit: PAGE_SIZE, cursor };
      const page = await xrpc<{ records: PublicRecord[]; cursor?: string }>(
        pds,
        "com.atproto.repo.listRecords",
        { params },
      );
      found.push(...page.records);
      if (page.records.length < PAGE_SIZE) return found;
      cursor = page.cursor;
    }
  };
  const readNew = async (): Promise<void> => {
    const due = replica.index.space().readable.filter((did) => !started.has(did));
    for (const did of due) started.add(did);
    await Promise.all(due.map(async (did) => {
      const { pds } = await workspace.identities.document(did);
      if (!limits.has(pds)) limits.set(pds, pLimit(MAX_READS_PER_HOST));
      const listed = await limits.get(pds)!.map(POLLED_KINDS, (kind) => list(pds, did, kind));
      const held = replica.held(did);
      const puts = listed.flat().filter(({ uri, cid }) => held.get(uri) !== cid);
      replica.apply({ puts: puts.map((record) => ({ ...record, rev })) }, problemWith);
      await readNew();
    }));
  };
  await readNew();
  replica.settle();
};

/** Time, requests and rows written, with the latency added. */
async function measure(
  bus: Bus,
  work: () => Promise<void>,
): Promise<{ ms: number; requests: number; rows: number }> {
  const written = (): number =>
    bus.replica.db.get<{ rows: number }>("SELECT total_changes() AS rows")!.rows;
  const direct = globalThis.fetch;
  const before = written();
  let requests = 0;
  globalThis.fetch = async (...call: Parameters<typeof fetch>) => {
    requests++;
    await sleep(ADDED_LATENCY_MS);
    return direct(...call);
  };
  const ms = await timed(work).finally(() => globalThis.fetch = direct);
  return { ms, requests, rows: written() - before };
}

async function compareReaders({ corpus }: Space, runs: number): Promise<Figure[]> {
  type Cost = Awaited<ReturnType<typeof measure>>;
  const costs = new Map<Reader, { first: Cost; idle: Cost }>();
  const digests = new Set<string>();
  const firstSync = (reader: Reader) => async (): Promise<number> => {
    const workspace = new Workspace(tempDir());
    const bus = await workspace.bus(corpus.space);
    const first = await measure(bus, () => reader(workspace, bus));
    // An idle tick gives only counts, which are the same each time.
    if (!costs.has(reader)) {
      costs.set(reader, { first, idle: await measure(bus, () => reader(workspace, bus)) });
    }
    digests.add(indexDigest(bus.replica.index));
    await workspace.close();
    rmSync(workspace.directory, { recursive: true });
    return first.ms;
  };
  // A page's sync, until it has the first page of goals, which the whole space must bear out.
  const usable = async (): Promise<number> => {
    let shown: { ms: number; goals: string } | undefined;
    await firstSync(async (_, bus) => {
      const start = performance.now();
      const onUsable = (): void =>
        void (shown ??= { goals: firstGoals(bus), ms: performance.now() - start });
      const [failure] = (await bus.sync({ onUsable })).failures;
      if (failure) throw new Error(failure.reason);
      onUsable();
      if (shown!.goals !== firstGoals(bus)) throw new Error("the first goals shown were wrong");
    })();
    return shown!.ms;
  };
  // The small space has warmed everything up.
  const ms = await interleave({ sync: firstSync(sync), usable, poll: firstSync(poll) }, {
    runs,
    warmUp: corpus.records.length > SMALL_SPACE ? 0 : 1,
  });
  if (digests.size !== 1) throw new Error("the readers disagree about the space");
  const [ours, theirs] = [costs.get(sync)!, costs.get(poll)!];
  if (ours.idle.rows > 0) throw new Error("an idle tick wrote to the replica");
  const size = `${count(corpus)} records`;
  const requests = (name: string, phase: "first" | "idle", atMost: number): Figure =>
    figure({
      name,
      value: ours[phase].requests,
      baseline: theirs[phase].requests,
      unit: "requests",
      atMost,
    });
  return [
    figure({
      name: `first sync, ${size}`,
      value: ms.sync,
      baseline: ms.poll,
      unit: "ms",
      atMost: 0.5,
    }),
    figure({
      name: `first sync until the goal list is usable, ${size}`,
      value: ms.usable,
      baseline: ms.poll,
      unit: "ms",
      atMost: 0.5,
    }),
    requests(`first sync requests, ${size}`, "first", 0.1),
    requests(`idle tick requests, ${size}`, "idle", 0.05),
  ];
}

/** From a wake-up to the goal's view showing the record. No latency is added, to hide nothing. */
async function oneNewRecord([small, large]: Space[], runs: number): Promise<Figure[]> {
  const workspace = new Workspace(tempDir());
  const sampler = async ({ corpus, accounts }: Space): Promise<() => Promise<number>> => {
    const { space, records } = corpus;
    const bus = await workspace.bus(space);
    await sync(workspace, bus);
    const goals = records.filter(({ kind }) => kind === "goal");
    let round = 0;
    return async () => {
      const { did, pds, accessJwt: token } = accounts[++round % accounts.length];
      const goal = goals[round % goals.length].uri;
      const record = { space, goal, body: `note ${round}`, createdAt: new Date().toISOString() };
      const json = { repo: did, collection: collectionOf("message"), record };
      const { uri } = await xrpc<PublicRecord>(pds, "com.atproto.repo.createRecord", {
        json,
        token,
      });
      return timed(async () => {
        await bus.sync({ only: [did] });
        if (!bus.replica.index.message(uri)) throw new Error(`${uri} did not reach the index`);
      });
    };
  };
  const ms = await interleave({ small: await sampler(small), large: await sampler(large) }, {
    runs,
  });
  await workspace.close();
  const name = `one new record to updated index, ${count(large.corpus)} against ${
    count(small.corpus)
  } records`;
  return [figure({ name, value: ms.large, baseline: ms.small, unit: "ms", atMost: 2 })];
}

function count({ records }: Corpus): string {
  return records.length.toLocaleString("en-US");
}
