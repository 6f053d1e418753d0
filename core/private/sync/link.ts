import type { LogQuery, RequestLog } from "../../control/types.ts";
import { UnavailableError } from "../../errors.ts";
import { compare, type Range, sameFingerprint } from "../ranges.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";
import { Channel, type Meter } from "../wire/channel.ts";
import type { Message } from "../wire/messages.ts";
import type { Connection, Stream } from "../wire/transport.ts";
import { coalesce } from "./coalesce.ts";
import { packOf, pullCode } from "./code.ts";
import { pullBlob, pullEnvelopes } from "./pull.ts";

/** How long a peer may take to fetch what it was offered. A dead connection ends the wait sooner. */
const OFFER_TIMEOUT_MS = 30 * 60_000;

/** `source` is an endpoint that only a ticket vouches for: it may be read, and is told nothing. */
export type Standing = "member" | "source" | "stranger";

export interface LinkHost {
  readonly space: PrivateSpace;
  readonly signal: AbortSignal;
  readonly meter: Meter;
  standing(endpoint: string): Standing;
  /** What to say on closing to a stranger. */
  parting(endpoint: string): string;
  /** Runs a pull of envelopes. */
  pulling(work: () => Promise<void>): Promise<void>;
  blobArrived(): void;
  /** Nothing unless this machine ran that turn, and its operator shares logs. */
  sharedLog(query: LogQuery): Promise<RequestLog | undefined>;
}

/** One connection to one peer for one space. Either end may ask, and every frame is authorised. */
export class Link {
  private readonly mismatched = new Set<string>();

  constructor(readonly connection: Connection, private readonly host: LinkHost) {}

  readonly pull: () => Promise<void> = coalesce(() =>
    this.host.pulling(() => pullEnvelopes(this.host.space, () => this.open(), this.host.signal))
  );

  /** Resolves once the peer has stored whatever it lacked. */
  readonly offer: () => Promise<void> = coalesce(async () => {
    using channel = await this.open();
    const { store, state } = this.host.space;
    const written = state.get("written") ?? 0;
    await channel.send({ t: "offer", ...store.fingerprint("") });
    const { t } = await channel.receive(["done", "absent"], { timeoutMs: OFFER_TIMEOUT_MS });
    if (t === "absent") throw new UnavailableError("it could not fetch this replica's records");
    if (written > (state.get("sent") ?? 0)) {
      state.update("sent", (sent = 0) => Math.max(sent, written));
    }
  });

  pullCode(): Promise<void> {
    return pullCode(this.host.space, () => this.open());
  }

  async readLog({ request, turn, from }: LogQuery): Promise<RequestLog | undefined> {
    using channel = await this.open();
    await channel.send({ t: "log", request, from, ...turn && { turn } });
    const reply = await channel.receive(["lines", "absent"]);
    if (reply.t === "absent") return undefined;
    const { t: _, ...page } = reply;
    return page;
  }

  readonly pullBlobs: () => Promise<void> = coalesce(async () => {
    const { space } = this.host;
    for (const blob of space.wantedBlobs()) {
      if (this.mismatched.has(blob.cid) || space.blobs.has(blob.cid)) continue;
      try {
        if (await pullBlob(space, () => this.open(), blob)) this.host.blobArrived();
      } catch (error) {
        if (!(error instanceof RejectedDataError) || error.reason !== "blob mismatch") throw error;
        this.mismatched.add(blob.cid);
        space.remember([error]);
      }
    }
  });

  /** Answers the peer until the connection closes. */
  async serve(): Promise<void> {
    const answering = new Set<Promise<void>>();
    for (let stream; (stream = await this.connection.accept().catch(() => undefined));) {
      const answer = this.answer(stream).catch((error) => this.refuse(error))
        .finally(() => answering.delete(answer));
      answering.add(answer);
    }
    await Promise.all(answering);
  }

  /** A peer that breaks the protocol loses its connection. */
  refuse(error: unknown): void {
    if (!(error instanceof RejectedDataError)) return;
    this.host.space.remember([error]);
    this.connection.close(error.reason);
  }

  private async open(): Promise<Channel> {
    this.authorise();
    return await Channel.open(this.connection, this.host.meter);
  }

  private authorise(): Standing {
    this.host.signal.throwIfAborted();
    const standing = this.host.standing(this.connection.remote);
    if (standing !== "stranger") return standing;
    this.connection.close(this.host.parting(this.connection.remote));
    throw new UnavailableError("it is no longer a member's device");
  }

  private async answer(stream: Stream): Promise<void> {
    using channel = new Channel(this.connection, stream, this.host.meter);
    const request = await channel.receive(["ranges", "offer", "blob", "code", "log"]);
    const standing = this.authorise();
    if (request.t === "offer") {
      const inStep = sameFingerprint(request, this.host.space.store.fingerprint(""));
      try {
        if (!inStep) await this.pull();
        await this.pullBlobs();
      } catch (error) {
        await channel.send({ t: "absent" });
        throw error;
      }
      return await channel.send({ t: "done" });
    }
    if (standing !== "member") return await channel.send({ t: "absent" });
    if (request.t === "log") {
      const page = await this.host.sharedLog(request);
      this.authorise();
      return await channel.send(page ? { t: "lines", ...page } : { t: "absent" });
    }
    const replies = request.t === "ranges"
      ? this.difference(request.ranges)
      : request.t === "blob"
      ? this.blob(request.cid)
      : packOf(this.host.space, request, this.host.signal);
    for await (const reply of replies) {
      this.authorise();
      await channel.send(reply);
    }
  }

  private *difference(ranges: Range[]): Generator<Message> {
    const { store } = this.host.space;
    const prefixes = ranges.map(({ prefix }) => prefix).sort();
    if (prefixes.some((prefix, at) => prefixes[at + 1]?.startsWith(prefix))) {
      throw new RejectedDataError("malformed frame", "its ranges overlap");
    }
    const { whole, ids, unresolved } = compare(store, ranges);
    for (const envelopes of store.read(whole, ids)) yield { t: "envelopes", envelopes };
    yield { t: "unresolved", ranges: unresolved };
  }

  private async *blob(cid: string): AsyncGenerator<Message> {
    const { space } = this.host;
    if (!space.blobs.has(cid)) return yield { t: "absent" };
    try {
      for await (const bytes of space.blobs.read(cid)) yield { t: "chunk", bytes };
    } catch (error) {
      // The file has been damaged here. The peer sees that for itself.
      if (!(error instanceof RejectedDataError)) throw error;
      space.remember([error]);
    }
    yield { t: "done" };
  }
}
