import { z } from "zod";
import { RadialError } from "../../../core/errors.ts";
import type { Params } from "../../../core/pds/account.ts";
import { xrpc } from "../../../core/pds/xrpc.ts";

export const DEFAULT_API = "https://api.tangled.org";
export const MAX_BOBBIN_PAGES = 5;
const PAGE_SIZE = 100;
const MAX_REPLY_BYTES = 32 * 1024 * 1024;

const pulls = z.object({
  items: z.array(z.object({ uri: z.string(), state: z.string().nullish() })),
  cursor: z.string().nullish(),
});

/** Tangled's read-only index. It may lag or be down, so no answer is an ordinary answer. */
export class Bobbin {
  constructor(readonly origin: string = DEFAULT_API) {}

  async ticketState(uri: string, signal: AbortSignal): Promise<string | undefined> {
    const view = z.object({ state: z.string() });
    return (await this.#ask(view, "org.tangled.track.getTicketView", { uri }, signal))?.state;
  }

  /** The states of one author's newest `sh.tangled` pulls on a repository, by URI. */
  async pullStates(
    repo: string,
    author: string,
    signal: AbortSignal,
  ): Promise<Map<string, string>> {
    const states = new Map<string, string>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_BOBBIN_PAGES; pages++) {
      const params: Params = { subject: repo, author, limit: PAGE_SIZE, order: "desc", cursor };
      const reply = await this.#ask(pulls, "sh.tangled.repo.listPulls", params, signal);
      for (const { uri, state } of reply?.items ?? []) if (state) states.set(uri, state);
      if (!reply?.cursor) break;
      cursor = reply.cursor;
    }
    return states;
  }

  /** The URI of the `sh.tangled.repo` record that claims a repository's DID. */
  async repoRecord(repoDid: string, signal: AbortSignal): Promise<string | undefined> {
    const view = z.object({ uri: z.string() });
    return (await this.#ask(view, "sh.tangled.repo.getRepoByRepoDid", { repoDid }, signal))?.uri;
  }

  async #ask<T>(
    schema: z.ZodType<T>,
    nsid: string,
    params: Params,
    signal: AbortSignal,
  ): Promise<T | undefined> {
    try {
      const call = { params, trusted: true, maxBytes: MAX_REPLY_BYTES, signal };
      return schema.safeParse(await xrpc(this.origin, nsid, call)).data;
    } catch (error) {
      if (error instanceof RadialError) return undefined;
      throw error;
    }
  }
}
