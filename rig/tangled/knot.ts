import { randomBytes } from "node:crypto";
import { cidOfRecord } from "../../core/pds/records.ts";
import type { Account } from "../accounts.ts";
import { git, type Repository } from "../git.ts";
import type { Json } from "./atproto.ts";
import { SUBMIT_PATCH, TICKET } from "./schemas.ts";

export type Model = "sh.tangled" | "org.tangled";

export const TICKETS = "org.tangled.track.ticket";
export const PATCHES = "org.tangled.review.patch";
/** Small, so that a client that reads one page misses something. */
const PAGE_SIZE = 2;

export interface Pipeline {
  commit: string;
  event: "push" | "pullRequest";
  /** By name. */
  workflows: Record<string, { status: string; error?: string }>;
}

export class XrpcError extends Error {
  constructor(readonly status: number, readonly code: string) {
    super(code);
  }
}

/** A repository on the knot, with the records that the `org.tangled` model keeps there. */
export class Hosted {
  readonly collaborators: string[] = [];
  /** What its spindle has run, oldest first. */
  readonly pipelines: Pipeline[] = [];
  /** Every write, as its caller was told of it. */
  readonly receipts: Json[] = [];
  /** Whether only a ticket's author may add a patch to it. */
  ownTicketsOnly = false;
  readonly #records = new Map<string, Json>();

  constructor(
    public model: Model,
    readonly did: string,
    readonly owner: Account,
    readonly name: string,
    readonly url: string,
    readonly git: Repository,
  ) {}

  records(collection: string): Json[] {
    return [...this.#records.values()].filter(({ uri }) => uri.includes(`/${collection}/`));
  }

  store(collection: string, rkey: string, fields: Json, editor: string): Json {
    const uri = `at://${this.did}/${collection}/${rkey}`;
    const value = { ...fields, $type: collection, "x-tngl-editor": editor };
    const cid = cidOfRecord(value);
    this.#records.set(uri, { uri, cid, value });
    const receipt = { uri, cid, "x-tngl-change": randomBytes(20).toString("hex") };
    this.receipts.push({ ...receipt, editor });
    return receipt;
  }

  get(collection: string, rkey: string): Json {
    const record = this.#records.get(`at://${this.did}/${collection}/${rkey}`);
    if (!record) throw new XrpcError(400, "RecordNotFound");
    return record;
  }

  query(nsid: string, { collection, rkey, cursor = "0" }: Json): Json {
    if (this.model === "sh.tangled") throw new XrpcError(404, "MethodNotFound");
    if (nsid === "com.atproto.repo.getRecord") return this.get(collection, rkey);
    const [all, end] = [this.records(collection), Number(cursor) + PAGE_SIZE];
    return { records: all.slice(Number(cursor), end), cursor: end < all.length ? `${end}` : null };
  }

  async procedure(nsid: string, input: Json, caller: string): Promise<Json> {
    if (nsid === "org.tangled.review.submitPatch") return await this.#submitPatch(input, caller);
    if (input.collection !== TICKETS) throw new XrpcError(400, "InvalidCollection");
    const ticket = TICKET.parse(input.record);
    if (nsid === "com.atproto.repo.createRecord") {
      if ("rkey" in input || ticket.state !== "open") throw new XrpcError(400, "InvalidRequest");
      return this.store(TICKETS, `${this.records(TICKETS).length + 1}`, ticket, caller);
    }
    if (this.get(TICKETS, input.rkey).cid !== input.swapRecord) {
      throw new XrpcError(409, "InvalidSwap");
    }
    return this.store(TICKETS, input.rkey, ticket, caller);
  }

  async #submitPatch(input: Json, caller: string): Promise<Json> {
    const { ticket, base, head, sourceRepo, sourceBranch } = SUBMIT_PATCH.parse(input).patch;
    const { value } = this.get(TICKETS, ticket);
    if (this.ownTicketsOnly && value["x-tngl-editor"] !== caller) {
      throw new XrpcError(403, "Forbidden");
    }
    if (sourceRepo !== this.did) throw new XrpcError(400, "RepoNotFound");
    const ancestry = [[head.oid, sourceBranch!], [base.oid, head.oid], [
      base.oid,
      value.targetBranch,
    ]];
    for (const pair of ancestry) await git(this.git.path, "merge-base", "--is-ancestor", ...pair);
    const source = { repo: sourceRepo, branch: sourceBranch };
    const patch = { ticket, base, head, source, createdAt: new Date().toISOString() };
    return this.store(PATCHES, cidOfRecord(patch), patch, caller);
  }
}
