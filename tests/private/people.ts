// People with did:key identities, in this process, and connections between them that need no network.
import { Buffer } from "node:buffer";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { Actor } from "../../core/bus.ts";
import { signingKey } from "../../core/identity/did-key.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { login } from "../../core/pds/login.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import { ensureDevice } from "../../core/private/directory/publish.ts";
import { type Header, seal } from "../../core/private/envelope.ts";
import { admit, parseAll } from "../../core/private/gate.ts";
import { bareTicket, joinAs, openByTicket } from "../../core/private/invite.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { Link } from "../../core/private/sync/link.ts";
import type { Ticket } from "../../core/private/ticket.ts";
import type { Connection, Stream } from "../../core/private/wire/transport.ts";
import { nextTid } from "../../core/records/tid.ts";
import { collectionOf } from "../../core/records/uri.ts";
import type { Kind } from "../../core/records/types.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { Workspace } from "../../core/workspace.ts";
import { createAccount } from "../../rig/accounts.ts";
import { Machine, type MachineOptions } from "../../rig/machine.ts";

export const NEVER = new AbortController().signal;
export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);

export function scenario(name: string, fn: (t: Deno.TestContext) => void | Promise<void>) {
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

/** A binary starts several times faster than a bundle, and these tests start hundreds. */
function computer(options?: MachineOptions) {
  return new Machine({ packed: true, ...options });
}

export class Person {
  readonly workspace: Workspace;
  actor!: Actor;
  space!: PrivateSpace;

  constructor(readonly machine = computer()) {
    this.workspace = new Workspace(machine.dataDir);
  }

  static async create(options?: MachineOptions) {
    const person = new Person(computer(options));
    person.actor = await createLocalIdentity(person.machine.dataDir, "me");
    return person;
  }

  get did() {
    return this.actor.did;
  }

  get index() {
    return this.space.replica.index;
  }

  async acting() {
    return { bus: await this.workspace.bus(this.space.uri), actor: this.actor };
  }

  async found(gitUrl = "https://example.com/app.git") {
    const uri = newSpaceUri(this.did);
    await createPrivateSpace(this.workspace, this.actor, uri);
    this.space = PrivateSpace.open(this.workspace, uri);
    await createSpace(await this.acting(), { name: "Skunkworks", private: true });
    await createProject(await this.acting(), { name: "app", gitUrl });
    return this;
  }

  async join(ticket: Ticket) {
    this.space = await openByTicket(this.workspace, ticket, NEVER);
    await joinAs(this.space, this.actor);
    return this;
  }

  async grant(did: string, kind: "human" | "agent" = "human") {
    return await addMember(await this.acting(), { did, kind, role: "member" });
  }

  /** A new member who holds everything that this one does. */
  async recruit(options?: MachineOptions) {
    const member = await Person.create(options);
    await this.grant(member.did);
    await member.join(bareTicket(this.space));
    member.take(this.envelopes());
    return member;
  }

  /** Signs in to a new account on the rig's PDS. */
  static async signIn(options?: MachineOptions) {
    const person = new Person(computer(options));
    const { handle: identifier, password } = await createAccount("a");
    await login(person.workspace, { profile: "me", identifier, password });
    person.actor = person.workspace.profiles.actor("me");
    return person;
  }

  /** Runs `radial private serve` on this person's machine. */
  async serve() {
    const server = await this.machine.spawn("radial", ["private", "serve"]);
    await server.waitFor("Serving");
    return server;
  }

  /** Runs `radial ticket accept`. */
  async accept(ticket: string, ...flags: string[]) {
    const uri = await this.machine.ok(["ticket", "accept", ...flags], { input: ticket });
    this.space = PrivateSpace.open(this.workspace, uri);
    return this;
  }

  async goal(title: string) {
    const [{ uri: project }] = this.index.space().projects;
    return await createGoal(await this.acting(), { project, title });
  }

  titles() {
    return this.index.goals({ state: "all" }).map(({ title }) => title).sort();
  }

  digest() {
    return indexDigest(this.index);
  }

  count() {
    return this.space.store.fingerprint("").count;
  }

  envelopes() {
    return [...this.space.store.read([""])].flat();
  }

  take(batch: Uint8Array[]) {
    const { envelopes, refusals } = parseAll(batch);
    const admission = admit(this.space, envelopes);
    return {
      ...admission,
      refused: [...refusals, ...admission.refusals].map(({ reason }) => reason),
    };
  }

  /** Makes envelopes with this person's device key, without storing them. */
  async sealer() {
    const { id: device, seed } = await ensureDevice(this.space, this.actor);
    const key = signingKey(seed);
    return (kind: Kind, fields: object, header: Partial<Header> = {}, signer = key) => {
      const { uri: space } = this.space;
      const collection = collectionOf(kind);
      const value = { $type: collection, space, createdAt: new Date().toISOString(), ...fields };
      const rev = nextTid();
      return seal(
        { space, did: this.did, collection, rkey: rev, rev, device, ...header },
        value,
        signer,
      );
    };
  }
}

function queue<T>(closed: Promise<never>) {
  const { readable, writable } = new TransformStream<T, T>({}, undefined, {
    highWaterMark: Infinity,
  });
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  return {
    put: (item: T) => void writer.write(item).catch(() => {}),
    end: () => void writer.close().catch(() => {}),
    async take() {
      const { value, done } = await Promise.race([reader.read(), closed]);
      if (done) throw new Error("the stream ended");
      return value;
    },
  };
}

export function connectionPair(): [Connection, Connection] {
  const closing = Promise.withResolvers<never>();
  closing.promise.catch(() => {});
  let reason: string | undefined;
  const inboxes = [queue<Stream>(closing.promise), queue<Stream>(closing.promise)];
  const streamOver = (from: ReturnType<typeof queue<Uint8Array>>, to: typeof from): Stream => {
    let rest = Buffer.alloc(0);
    return {
      async read(length) {
        while (rest.length < length) rest = Buffer.concat([rest, await from.take()]);
        const bytes = rest.subarray(0, length);
        rest = rest.subarray(length);
        return bytes;
      },
      write: (bytes) => Promise.resolve(to.put(bytes)),
      end: to.end,
    };
  };
  const side = (me: number): Connection => ({
    remote: `side ${1 - me}`,
    open() {
      const [up, down] = [queue<Uint8Array>(closing.promise), queue<Uint8Array>(closing.promise)];
      inboxes[1 - me].put(streamOver(up, down));
      return Promise.resolve(streamOver(down, up));
    },
    accept: inboxes[me].take,
    close: (why) => closing.reject(new Error(reason ??= why)),
    closeReason: () => reason,
  });
  return [side(0), side(1)];
}

export function linkOver(connection: Connection, { space }: Person, meter = { bytes: 0 }) {
  const standing = () => "member" as const;
  const link = new Link(connection, {
    space,
    signal: NEVER,
    meter,
    standing,
    parting: () => "not authorised",
    pulling: (work) => work(),
    blobArrived() {},
  });
  void link.serve();
  return link;
}

/** Brings two replicas into step, and returns how many bytes that took. */
export async function exchange(a: Person, b: Person) {
  const [near, far] = connectionPair();
  const meter = { bytes: 0 };
  const link = linkOver(near, a, meter);
  linkOver(far, b);
  await link.pull();
  await Promise.all([link.offer(), link.pullBlobs()]);
  near.close("done");
  return meter.bytes;
}
