import { backoff } from "../../backoff.ts";
import { messageOf, UnavailableError } from "../../errors.ts";
import { type Address, isDialable } from "../wire/transport.ts";
import { NOT_AUTHORISED } from "./hello.ts";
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

/** Says why talking to a peer failed, given why its connection closed. */
export function explain(error: unknown, closeReason: string | undefined): Error {
  if (closeReason?.includes(NOT_AUTHORISED)) {
    return new UnavailableError(
      "it does not serve this device; an admin must `radial member add` you, " +
        "and a retired device needs `radial device rotate`",
    );
  }
  if (error instanceof Error && error.name === "TimeoutError") {
    return new UnavailableError("it did not answer; its daemon may be off");
  }
  return new UnavailableError(closeReason ? `connection lost: ${closeReason}` : messageOf(error));
}
