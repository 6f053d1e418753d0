import { z } from "zod";
import type { Actor } from "../../../core/bus.ts";
import { RadialError } from "../../../core/errors.ts";
import type { Home } from "../../../core/home.ts";
import { HttpError, requestJson } from "../../../core/identity/http.ts";
import { documentUrl, MAX_DOCUMENT_BYTES } from "../../../core/identity/resolve.ts";
import type { Params } from "../../../core/pds/account.ts";
import { callAs } from "../../../core/pds/session.ts";
import { xrpc } from "../../../core/pds/xrpc.ts";

export const PAGE_SIZE = 100;
export const MAX_KNOT_PAGES = 200;
const MAX_PAGE_BYTES = 32 * 1024 * 1024;

const receipt = z.object({
  uri: z.string().startsWith("at://"),
  cid: z.string(),
  "x-tngl-change": z.string().optional(),
});
const record = receipt.extend({ value: z.record(z.string(), z.unknown()) });
const page = z.object({ records: z.array(record), cursor: z.string().nullish() });
const services = z.array(z.object({ id: z.string(), serviceEndpoint: z.unknown() }));

export type Receipt = z.infer<typeof receipt>;
export type KnotRecord = z.infer<typeof record>;

/** The origin of the first of these services that a DID's document names. */
export async function serviceOf(
  did: string,
  names: string[],
  signal: AbortSignal,
): Promise<string> {
  const options = { trusted: did.startsWith("did:plc:"), maxBytes: MAX_DOCUMENT_BYTES, signal };
  const document = await requestJson<{ service?: unknown }>(documentUrl(did), options);
  const listed = services.safeParse(document.service).data ?? [];
  const [service] = names.flatMap((name) =>
    listed.filter(({ id }) => id === name || id === did + name)
  );
  const url = URL.parse(String(service?.serviceEndpoint));
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  const wanted = names[0].replace("#tangled_", "");
  throw new RadialError(`the DID document of ${did} names no ${wanted}; its owner must fix it`);
}

/** A repository's account on the server that holds its git objects. */
export class Knot {
  constructor(readonly origin: string, readonly repo: string) {}

  /** The knot that a repository's DID document names. */
  static async of(repo: string, signal: AbortSignal): Promise<Knot> {
    return new Knot(await serviceOf(repo, ["#tangled_knot", "#atproto_pds"], signal), repo);
  }

  /** Undefined if there is no such record, or the knot is too old to keep records. */
  async get(
    collection: string,
    rkey: string,
    signal: AbortSignal,
  ): Promise<KnotRecord | undefined> {
    try {
      return await this.#query(record, "getRecord", { collection, rkey }, signal);
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      if (error.status === 404 || error.code === "RecordNotFound") return undefined;
      throw error;
    }
  }

  /** The records of a collection that `wanted` accepts. */
  async list(
    collection: string,
    wanted: (value: KnotRecord["value"]) => boolean,
    signal: AbortSignal,
  ): Promise<KnotRecord[]> {
    const found: KnotRecord[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_KNOT_PAGES; pages++) {
      const params = { collection, limit: PAGE_SIZE, cursor };
      const reply = await this.#query(page, "listRecords", params, signal);
      found.push(...reply.records.filter(({ value }) => wanted(value)));
      if (!reply.cursor || reply.records.length === 0) return found;
      cursor = reply.cursor;
    }
    throw new RadialError(
      `${this.repo} has over ${MAX_KNOT_PAGES} pages of ${collection} records, which is the limit`,
    );
  }

  /** Calls a procedure as `actor`, with a token good for this method and repository alone. */
  async write(
    { home, actor }: { home: Home; actor: Actor },
    nsid: string,
    input: object,
    signal: AbortSignal,
  ): Promise<Receipt> {
    const params = { aud: this.repo, lxm: nsid };
    const grant = "com.atproto.server.getServiceAuth";
    const { token } = await callAs<{ token: string }>(home, actor, grant, { params, signal });
    const json = { repo: this.repo, ...input };
    const written = this.#read(receipt, await xrpc(this.origin, nsid, { json, token, signal }));
    // The agent goes on to attest this record, so a knot must not be able to name another's.
    if (written.uri.startsWith(`at://${this.repo}/`)) return written;
    throw new RadialError(`${this.origin} wrote a record outside ${this.repo}; tell its operator`);
  }

  async #query<T>(
    schema: z.ZodType<T>,
    method: string,
    params: Params,
    signal: AbortSignal,
  ): Promise<T> {
    const call = { params: { repo: this.repo, ...params }, maxBytes: MAX_PAGE_BYTES, signal };
    return this.#read(schema, await xrpc(this.origin, `com.atproto.repo.${method}`, call));
  }

  #read<T>(schema: z.ZodType<T>, reply: unknown): T {
    const parsed = schema.safeParse(reply);
    if (parsed.success) return parsed.data;
    throw new RadialError(`${this.origin} did not answer as a knot does; tell its operator`);
  }
}
