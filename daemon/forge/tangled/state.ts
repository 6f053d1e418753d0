import { z } from "zod";
import { findRecord, listRecords } from "../../../core/pds/records.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { Observation } from "../forge.ts";
import { pullRecord } from "./pulls.ts";
import { ORG, SH } from "./records.ts";
import type { Sources, TangledRepository } from "./repository.ts";

type State = Observation["state"];

const STATES = new Map<unknown, State>([
  ["open", "open"],
  ["closed", "closed"],
  ["merged", "merged"],
  ["completed", "merged"],
]);

const statusRecord = z.object({
  pull: z.string(),
  status: z.string(),
  createdAt: z.string().optional(),
});

/** One look at a repository's pulls. Each list is read once, however many pulls are asked about. */
export class PullStates {
  readonly #indexed = new Map<string, Promise<Map<string, string>>>();
  readonly #statuses = new Map<string, ReturnType<typeof listRecords>>();

  constructor(
    private readonly repository: TangledRepository,
    private readonly sources: Sources,
  ) {}

  /**
   * Bobbin also says open when it has not yet indexed a merge, so that answer is checked at the
   * source. Undefined if `uri` is not a pull on this repository.
   */
  async of(uri: string, signal: AbortSignal): Promise<State | undefined> {
    const { did, collection } = splitUri(uri);
    const ticket = collection === ORG.ticket && did === this.repository.did;
    if (!ticket && collection !== SH.pull) return undefined;
    const { bobbin } = this.sources;
    const list = (): Promise<Map<string, string>> =>
      bobbin.pullStates(this.repository.did, did, signal);
    const indexed = STATES.get(
      ticket
        ? await bobbin.ticketState(uri, signal)
        : (await once(this.#indexed, did, list)).get(uri),
    );
    if (indexed !== undefined && indexed !== "open") return indexed;
    return await (ticket ? this.#onKnot(uri, signal) : this.#onPds(uri, signal));
  }

  async #onKnot(uri: string, signal: AbortSignal): Promise<State | undefined> {
    const ticket = await this.repository.knot.get(ORG.ticket, splitUri(uri).rkey, signal);
    return ticket === undefined ? "closed" : STATES.get(ticket.value.state);
  }

  /** Anyone can write a status. Those of the pull's author and the repository's owner count. */
  async #onPds(uri: string, signal: AbortSignal): Promise<State | undefined> {
    const { home } = this.sources;
    const pull = await findRecord(home, uri, signal);
    if (pull === undefined) return "closed";
    if (pullRecord.safeParse(pull.value).data?.target.repo !== this.repository.did) {
      return undefined;
    }
    const lists = [splitUri(uri).did, this.repository.owner].map((did) =>
      once(this.#statuses, did, () => listRecords(home, did, SH.status, signal))
    );
    const statuses = (await Promise.all(lists)).flat().flatMap((record) => {
      const { pull, status = "", createdAt = "" } = statusRecord.safeParse(record.value).data ?? {};
      const state = STATES.get(status.replace(`${SH.status}.`, ""));
      const order = { at: Date.parse(createdAt), rkey: splitUri(record.uri).rkey };
      return pull === uri && state ? [{ state, ...order }] : [];
    });
    // A merge cannot be undone. Early statuses carry no time, but their keys sort by it.
    if (statuses.some(({ state }) => state === "merged")) return "merged";
    return statuses.sort((a, b) => a.at - b.at || (a.rkey < b.rkey ? -1 : 1)).at(-1)?.state ??
      "open";
  }
}

function once<T>(held: Map<string, T>, key: string, read: () => T): T {
  if (!held.has(key)) held.set(key, read());
  return held.get(key)!;
}
