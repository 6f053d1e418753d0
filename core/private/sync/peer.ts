import { backoff } from "../../backoff.ts";
import { messageOf, UnavailableError } from "../../errors.ts";
import { DISMISSALS } from "../state.ts";
import { type Address, isDialable } from "../wire/transport.ts";
import { type DenialReason, NOT_AUTHORISED, refusalIn } from "./hello.ts";
import type { Link } from "./link.ts";

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 30_000;
/** Both ends may dial at once, and a restart leaves a dead link behind. The newest is used. */
const MAX_LINKS = 4;

/** The connections to one endpoint, and when to dial it again. */
export class Peer {
  private links: Link[] = [];
  private dialling?: Promise<Link>;
  private failed?: { error: unknown; address: string; count: number; retryAt: number };

  constructor(private readonly dial: (address: Address) => Promise<Link>) {}

  get link(): Link | undefined {
    this.links = this.links.filter(({ connection }) => connection.closeReason() === undefined);
    return this.links.at(-1);
  }

  adopt(link: Link): void {
    this.failed = undefined;
    if (this.links.push(link) > MAX_LINKS) this.links.shift()!.connection.close("replaced");
  }

  /** Whether there is no link, and it is time to try for one. */
  isDue(address: Address): boolean {
    return !this.link && !this.dialling && isDialable(address) && !this.isBackingOff(address);
  }

  /** While backing off it fails at once with the last failure, unless `force`d. */
  async connect(address: Address, force: boolean): Promise<Link> {
    if (force && this.dialling) await this.dialling.catch(() => {});
    if (this.link) return this.link;
    if (this.failed && !force && (this.dialling || this.isBackingOff(address))) {
      throw this.failed.error;
    }
    return await (this.dialling ??= this.dial(address).catch((error) => {
      const earlier = this.failed?.count ?? 0;
      const retryAt = performance.now() + backoff(FIRST_BACKOFF_MS, earlier, MAX_BACKOFF_MS);
      this.failed = { error, address: JSON.stringify(address), count: earlier + 1, retryAt };
      // The peer may have reached us while we failed to reach it.
      if (this.link) return this.link;
      throw error;
    }).finally(() => this.dialling = undefined));
  }

  close(reason: string): void {
    for (const { connection } of this.links.splice(0)) connection.close(reason);
  }

  private isBackingOff(address: Address): boolean {
    return this.failed?.address === JSON.stringify(address) &&
      performance.now() < this.failed.retryAt;
  }
}

const REFUSALS: Record<DenialReason, string> = {
  ...DISMISSALS,
  used: "the invitation has been used already; ask for another",
  expired: "the invitation has expired; ask for another",
};

/** A peer said why it does not serve this machine. */
export class RefusedError extends UnavailableError {
  constructor(readonly refusal: DenialReason) {
    super(REFUSALS[refusal]);
  }
}

/** Says why talking to a peer failed, given why its connection closed. */
export function explain(error: unknown, closeReason: string | undefined): Error {
  const refusal = refusalIn(closeReason);
  if (refusal) return new RefusedError(refusal);
  if (closeReason?.includes(NOT_AUTHORISED)) {
    return new UnavailableError(
      "it does not serve this device; ask an admin for `radial invite`, " +
        "or if the device was retired, run `radial device rotate`",
    );
  }
  if (error instanceof Error && error.name === "TimeoutError") {
    return new UnavailableError(
      "it did not answer; it may be off, or running neither radiald nor `radial web`",
    );
  }
  return new UnavailableError(closeReason ? `connection lost: ${closeReason}` : messageOf(error));
}
