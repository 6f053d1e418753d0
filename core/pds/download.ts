import * as CAR from "@atcute/car";
import * as CID from "@atcute/cid";
import { messageOf, RadialError, UnavailableError } from "../errors.ts";
import { HttpError, request, TooLargeError } from "../identity/http.ts";
import type { Params } from "./account.ts";
import { type Commit, verifyCommit } from "./commit.ts";
import { latestCommit } from "./records.ts";
import { type Host, xrpcUrl } from "./xrpc.ts";

/** A larger export is abandoned, and only the blocks we need are asked for. */
export const MAX_EXPORT_BYTES = 64 * 1024 * 1024;
const MAX_DOWNLOAD_BYTES = 256 * 1024 * 1024;
const BLOCKS_PER_REQUEST = 100;
const MAX_BLOCK_REQUESTS = 2000;
const MAX_ATTEMPTS = 5;

/** The repo changed while it was being read, and a block of the older version has gone. */
export class MissingBlockError extends UnavailableError {}

export interface DownloadOptions {
  /** The commit already held. */
  held?: Commit;
  /** Its PDS is known to answer with the whole repo, whatever `since` says. */
  ignoresSince?: boolean;
  signal?: AbortSignal;
}

/** One read of a repo from its PDS. Every block it gives out matches its CID. */
export class Download {
  readonly #blocks = new Map<string, CAR.CarEntry>();
  #bytes = 0;
  #bytesGiven = 0;
  #blockRequests = 0;
  #piecemeal = false;
  /** This read has shown that the PDS ignores `since`. */
  ignoredSince = false;

  constructor(readonly did: string, readonly host: Host, readonly options: DownloadOptions) {}

  /**
   * Runs `read` on the latest commit, unless that is the one held. An export is not a snapshot, so
   * a write during it can leave holes; the next attempt then adds only what has changed since.
   */
  async readLatest<T>(read: (commit: Commit) => Promise<T>): Promise<T | undefined> {
    const { held, ignoresSince } = this.options;
    let since = held?.rev;
    for (let attempt = 1;; attempt++) {
      try {
        // A PDS that cannot give single blocks fails the first attempt, and exports in the second.
        const cid = await this.#head(since, !!held && !!ignoresSince && attempt === 1);
        if (cid === held?.cid) {
          // Nothing has changed, so there was nothing to send but perhaps the commit.
          this.ignoredSince = this.#piecemeal || this.#blocks.size > 1;
          return undefined;
        }
        const [block] = await this.load([cid]);
        const commit = await verifyCommit(this.did, cid, block, this.host);
        if (held && commit.rev <= held.rev) {
          throw new UnavailableError(
            `${this.host.pds} serves an older version of ${this.did} than was read before; the next write there ends this`,
          );
        }
        // A hole that outlasts a second try is older than `since`: only a full export fills it.
        since = attempt === MAX_ATTEMPTS - 1 ? undefined : commit.rev;
        return await read(commit);
      } catch (error) {
        if (!(error instanceof MissingBlockError) || attempt === MAX_ATTEMPTS) throw error;
      }
    }
  }

  /** The blocks, in the order asked for. Those that no export brought are fetched. */
  async load(cids: string[]): Promise<Uint8Array[]> {
    const missing = [...new Set(cids.filter((cid) => !this.#blocks.has(cid)))];
    for (let start = 0; start < missing.length; start += BLOCKS_PER_REQUEST) {
      if (++this.#blockRequests > MAX_BLOCK_REQUESTS) throw this.#tooLarge();
      const batch = missing.slice(start, start + BLOCKS_PER_REQUEST);
      await this.#fetch("getBlocks", { cids: batch }).catch((error) => {
        if (!(error instanceof HttpError) || error.code?.startsWith("Repo")) throw error;
      });
      if (batch.every((cid) => this.#blocks.has(cid))) continue;
      throw new MissingBlockError(
        `${this.host.pds} left out part of the repo of ${this.did}; try again later`,
      );
    }
    // Any number of keys may name one block, so a small download can stand for a huge one.
    for (const cid of cids) this.#bytesGiven += this.#blocks.get(cid)!.bytes.length;
    if (this.#bytesGiven > MAX_DOWNLOAD_BYTES) throw this.#tooLarge();
    return this.#parsing(() =>
      cids.map((cid) => {
        const entry = this.#blocks.get(cid)!;
        CAR.verifyBlock(entry.cid, entry.bytes);
        return entry.bytes;
      })
    );
  }

  async #head(since: string | undefined, avoidExport: boolean): Promise<string> {
    if (!this.#piecemeal && !avoidExport) {
      try {
        const [root] = await this.#fetch("getRepo", { since });
        return this.#parsing(() => root.$link);
      } catch (error) {
        if (!(error instanceof TooLargeError)) throw error;
        this.#piecemeal = true;
      }
    }
    return (await latestCommit(this.host, this.did, this.options.signal)).cid;
  }

  /** Adds a CAR's blocks to the pool, and returns its roots. */
  async #fetch(method: string, params: Params): Promise<CID.CidLink[]> {
    const { pds, trusted } = this.host;
    const url = xrpcUrl(pds, `com.atproto.sync.${method}`, { did: this.did, ...params });
    const bytes = await request(url, {
      trusted,
      maxBytes: MAX_EXPORT_BYTES,
      signal: this.options.signal,
    });
    if ((this.#bytes += bytes.length) > MAX_DOWNLOAD_BYTES) throw this.#tooLarge();
    return this.#parsing(() => {
      // Most of an account is not ours, so a block is hashed when it is used.
      const car = CAR.fromUint8Array(bytes, { verifyBlocks: false });
      for (const entry of car) this.#blocks.set(CID.toString(entry.cid), entry);
      return car.roots;
    });
  }

  #parsing<T>(parse: () => T): T {
    try {
      return parse();
    } catch (cause) {
      const fault = cause instanceof CAR.CarBlockMismatchError
        ? "a block does not match its CID"
        : messageOf(cause).slice(0, 80).replace(/\p{C}/gu, " ");
      throw new RadialError(
        `${this.host.pds} sent a damaged repo for ${this.did} (${fault}); tell its operator`,
        { cause },
      );
    }
  }

  #tooLarge(): RadialError {
    return new RadialError(
      `the Radial records of ${this.did} are over the limit of ${MAX_DOWNLOAD_BYTES} bytes or ` +
        `${MAX_BLOCK_REQUESTS} requests for one read; remove that member`,
    );
  }
}
