// Private spaces over real iroh. The serving replica is always a process of its own.
import { randomBytes, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { createImage } from "../../core/actions/image.ts";
import type { Actor } from "../../core/bus.ts";
import { publicKeyOf, signingKey } from "../../core/identity/did-key.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import { ensureDevice } from "../../core/private/directory/publish.ts";
import { Endpoint } from "../../core/private/endpoint/endpoint.ts";
import { type Envelope, seal, signedMessage } from "../../core/private/envelope.ts";
import { admit } from "../../core/private/gate.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { writeEnvelopes } from "../../core/private/writer.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { Workspace } from "../../core/workspace.ts";
import type { Child } from "../../rig/child.ts";
import { Machine } from "../../rig/machine.ts";
import { until } from "../../rig/until.ts";
import { type CorpusRecord, generateCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, timed } from "./figure.ts";

const MEMBERS = 5;
const MISSING = 10;
const BATCH = 2000;
const MIB = 1024 * 1024;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const size = quick ? 10_000 : 100_000;
  const runs = quick ? 3 : 15;
  await using small = await Source.create(1000, runs);
  await using large = await Source.create(size, runs);

  const catchUps = [];
  const folded = [];
  const verifications = [];
  let newcomer!: Machine;
  for (let run = 0; run < (quick ? 1 : 3); run++) {
    verifications.push(await timed(() => large.verifyAll()));
    newcomer = await large.invite();
    catchUps.push(await timed(() => newcomer.ok(["private", "sync"])));
    folded.push(catchUps[run] + await timed(() => newcomer.ok(["goal", "list", "--offline"])));
    large.assertInStep(newcomer);
  }
  const few = await exchanges(small, await small.invite(), runs);
  const many = await exchanges(large, newcomer, runs);
  const against = (name: string): string => `${name} at ${size} envelopes, against 1000`;
  const catchUp = { baseline: verifications, unit: "ms", atMost: 3 };
  const inStep = { baseline: 4000, unit: "bytes", atMost: 1 };
  return [
    figure({ name: `private catch-up on ${size} envelopes`, value: catchUps, ...catchUp }),
    figure({
      name: `private catch-up on ${size} envelopes and the first fold`,
      value: folded,
      ...catchUp,
    }),
    figure({ name: "private exchange in step at 1000 envelopes", value: few.inStep, ...inStep }),
    figure({
      name: `private exchange in step at ${size} envelopes`,
      value: many.inStep,
      ...inStep,
    }),
    figure({
      name: against("private ten missing, bytes"),
      value: many.bytes,
      baseline: few.bytes,
      unit: "bytes",
      atMost: 1.5,
    }),
    figure({
      name: against("private ten missing, time"),
      value: many.ms,
      baseline: few.ms,
      unit: "ms",
      atMost: 1.5,
    }),
    await blobMemory(quick ? 16 : 128),
  ];
}

/** Frames in both directions: for a whole exchange in step, its hello included, then for ten missing. */
async function exchanges(
  source: Source,
  machine: Machine,
  runs: number,
): Promise<{ inStep: number; bytes: number[]; ms: number[] }> {
  await machine.ok(["private", "sync"]);
  await using endpoint = await Endpoint.open(new Workspace(machine.dataDir), { serving: false });
  const { peers } = endpoint.carry(source.space.uri);
  const exchange = async (): Promise<number> => {
    const before = peers.meter.bytes;
    const { reached } = await peers.exchange();
    if (reached.length !== 1) throw new Error("the source was not reached");
    return peers.meter.bytes - before;
  };
  const inStep = await exchange();
  const bytes: number[] = [];
  const ms = [];
  for (let run = 0; run < runs; run++) {
    const held = peers.space.store.fingerprint("").count;
    const before = peers.meter.bytes;
    source.grow(MISSING);
    ms.push(await timed(exchange));
    bytes.push(peers.meter.bytes - before);
    if (peers.space.store.fingerprint("").count < held + MISSING) {
      throw new Error("they did not arrive");
    }
  }
  return { inStep, bytes, ms };
}

/** The receiver's peak memory when many blobs of the largest size arrive, against a quarter as many. */
async function blobMemory(mebibytes: number): Promise<Figure> {
  const peak = async (total: number): Promise<number> => {
    await using source = await Source.create(100, 0);
    const machine = await source.invite();
    const bus = await source.workspace.bus(source.space.uri);
    const [actor] = source.actors;
    for (let sent = 0; sent < total; sent += 4) {
      const blob = await bus.putBlob(actor, randomBytes(4 * MIB), "image/png");
      await createImage({ bus, actor }, { blob, alt: "noise" });
    }
    await using receiver = await machine.spawn("radial", ["private", "serve"]);
    using copy = PrivateSpace.open(new Workspace(machine.dataDir), source.space.uri);
    await until(() => copy.blobs.list().length === total / 4, { timeoutMs: 600_000 });
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${receiver.pid}/status`, "utf8"))![1]) /
      1024;
  };
  return figure({
    name: `private blobs, peak memory receiving ${mebibytes} MiB, against ${mebibytes / 4} MiB`,
    baseline: await peak(mebibytes / 4),
    value: await peak(mebibytes),
    unit: "MiB",
    atMost: 1.5,
  });
}

/** A replica of the shared corpus, with `radial private serve` running on it. */
class Source {
  private readonly signed: [message: Uint8Array, key: string, signature: Uint8Array][] = [];
  private readonly sealers = new Map<string, (record: CorpusRecord) => Envelope>();
  private server!: Child;

  private constructor(
    private readonly machine: Machine,
    readonly workspace: Workspace,
    readonly actors: Actor[],
    readonly space: PrivateSpace,
    private readonly unwritten: CorpusRecord[],
  ) {}

  static async create(size: number, runs: number): Promise<Source> {
    const machine = new Machine();
    const workspace = new Workspace(machine.dataDir);
    const actors = [];
    for (let n = 0; n < MEMBERS; n++) {
      actors.push(await createLocalIdentity(machine.dataDir, `member-${n}`));
    }
    const members = actors.map(({ did }) => did);
    const { space: uri, records } = generateCorpus({
      records: size + runs * MISSING,
      members,
      private: true,
    });
    await createPrivateSpace(workspace, actors[0], uri);
    const space = PrivateSpace.open(workspace, uri);
    const founding = records.splice(0, MEMBERS).map((record) => ({
      ...record,
      mode: "create" as const,
    }));
    await writeEnvelopes(space, actors[0], founding);
    const source = new Source(machine, workspace, actors, space, records);
    for (const actor of actors) await source.enrol(actor);
    for (let left = size - MEMBERS; left > 0; left -= BATCH) source.grow(Math.min(left, BATCH));
    space.replica.settle();
    source.server = await machine.spawn("radial", ["private", "serve"]);
    await source.server.waitFor("Serving");
    return source;
  }

  /** Adds the corpus's next records. */
  grow(count: number): void {
    const envelopes = this.unwritten.splice(0, count).map((record) =>
      this.sealers.get(record.did)!(record)
    );
    admit(this.space, envelopes, { verified: new Set(envelopes.map(({ id }) => id)) });
  }

  /** The baseline: one thread, with every message and key prepared. */
  verifyAll(): void {
    const keys = new Map(
      [...new Set(this.signed.map(([, key]) => key))].map((key) => [key, publicKeyOf(key)!]),
    );
    for (const [message, key, signature] of this.signed) {
      if (!verify(null, message, keys.get(key)!, signature)) {
        throw new Error("a signature is wrong");
      }
    }
  }

  /** A new member's machine, which holds a ticket and nothing else. */
  async invite(): Promise<Machine> {
    const machine = new Machine();
    const did = await machine.ok(["identity", "create"]);
    await this.machine.ok(["member", "add", "--actor", did, "--kind", "human", "--role", "member"]);
    this.space.replica.settle();
    await machine.ok(["ticket", "accept", "--no-sync"], {
      input: await this.machine.ok(["ticket", "mint"]),
    });
    return machine;
  }

  assertInStep(machine: Machine): void {
    using copy = PrivateSpace.open(new Workspace(machine.dataDir), this.space.uri);
    if (indexDigest(copy.replica.index) !== indexDigest(this.space.replica.index)) {
      throw new Error("the new replica differs");
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.space[Symbol.dispose]();
    await this.workspace.close();
    await this.server.stop();
  }

  private async enrol(actor: Actor): Promise<void> {
    const { id: device, key, seed } = await ensureDevice(this.space, actor);
    const signer = signingKey(seed);
    this.sealers.set(actor.did, ({ did, kind, rkey, value }) => {
      const header = {
        space: this.space.uri,
        did,
        collection: collectionOf(kind),
        rkey,
        rev: rkey,
        device,
      };
      const envelope = seal(header, value, signer);
      this.signed.push([signedMessage(envelope, envelope.cid), key, envelope.signature.slice()]);
      return envelope;
    });
  }
}
