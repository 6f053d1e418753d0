import { RadialError } from "../../../core/errors.ts";
import type { HostedRepository } from "../../../core/forge/hosted.ts";
import {
  type Pull,
  pullNumber,
  pullOf,
  type PullReply,
  pullRoute,
  pullUrl,
} from "../../../core/forge/pulls.ts";
import { hasLanded } from "../../git/landed.ts";
import { refuseBotCommands } from "../bot-commands.ts";
import type { DriverTurn } from "../driver.ts";
import type { Delivered, Delivery, PullEdit, PullState } from "../forge.ts";
import type { PullSource } from "../observer.ts";
import { type CodeRole, pullBody, pullTitle } from "../pull-text.ts";
import type { Dialect, PullFields } from "./dialect.ts";

/** Both forges mark a draft in its title. */
const DRAFT = /^(wip:|\[wip\]|draft:|\[draft\]|\(draft\))\s*/i;

/** One repository's pulls, as the daemon reads and writes them. */
export class HostedPulls implements PullSource {
  readonly ci: PullSource["ci"];

  constructor(readonly repository: HostedRepository, readonly dialect: Dialect) {
    this.ci = dialect.ci;
  }

  recent(signal: AbortSignal): Promise<Map<number, PullState>> {
    return this.repository.api.poll(
      `${pullRoute(this.repository)}?${this.dialect.recent}`,
      (pulls: PullReply[]) => new Map(pulls.map(pullOf).map((pull) => [pull.number, pull.state])),
      signal,
    );
  }

  async state(number: number, signal: AbortSignal): Promise<PullState> {
    return (await this.#find(number, signal))?.state ?? "closed";
  }

  /** Updates the branch's open pull, or opens one. Safe to repeat. */
  async propose(
    turn: DriverTurn,
    role: CodeRole,
    { title, body: summary, branch, commit }: Delivery & Delivered,
    signal: AbortSignal,
  ): Promise<string> {
    refuseBotCommands({ title, body: summary });
    const { repository } = this;
    const base = turn.base();
    const named = await this.#find(pullNumber(repository, role.previous?.pr), signal);
    const previous = named?.branch === branch ? named : undefined;
    // Someone may merge it between the push and this call.
    if (
      previous?.state === "merged" && (commit === role.previous?.commit ||
        await hasLanded(turn.mirror, { commit, tip: base.commit }, signal))
    ) return pullUrl(repository, previous.number);

    const open = previous?.state === "open" ? previous : await this.#openFrom(branch, signal);
    if (!turn.holds()) throw new RadialError("this turn no longer holds its request; stop");
    const succeeds = previous && previous !== open ? role.previous?.pr : undefined;
    const draft = DRAFT.test(title) ? "" : DRAFT.exec(open?.title ?? "")?.[0] ?? "";
    const words = { title: pullTitle(draft + title), body: pullBody(summary, role, succeeds) };
    const fields = open ? words : { ...words, branch, base: base.name };
    return pullUrl(repository, (await this.#write(open?.number, fields, signal)).number);
  }

  async edit(
    { number, branch }: { number?: number; branch: string },
    edit: PullEdit,
    signal: AbortSignal,
  ): Promise<PullState | undefined> {
    const pull = await this.#find(number, signal);
    if (pull?.branch !== branch) return undefined;
    if (pull.state !== "open") return pull.state;
    if ("base" in edit) {
      if (pull.base !== edit.base) await this.#write(number, { base: edit.base }, signal);
      return "open";
    }
    await this.#write(number, { closed: true }, signal);
    await this.dialect.comment(pull.number, edit.reason, signal);
    return "closed";
  }

  /** Unlike GitHub, these forges let a pull be deleted. */
  async #find(number: number | undefined, signal: AbortSignal): Promise<Pull | undefined> {
    if (number === undefined) return undefined;
    const { repository } = this;
    const reply = await repository.api.find<PullReply>(
      pullRoute(repository, number),
      [404],
      signal,
    );
    // The answer is the same if the token has lost the whole repository, and then this throws.
    if (reply === undefined) await this.dialect.describe(signal);
    return reply && pullOf(reply);
  }

  async #openFrom(branch: string, signal: AbortSignal): Promise<Pull | undefined> {
    const path = `${pullRoute(this.repository)}?${this.dialect.openFrom(branch)}`;
    const pulls = await this.repository.api.list<PullReply>(path, signal);
    return pulls.map(pullOf).find((pull) => pull.branch === branch);
  }

  async #write(number: number | undefined, fields: PullFields, signal: AbortSignal): Promise<Pull> {
    const { repository, dialect } = this;
    const method = number ? dialect.updateMethod : "POST";
    const path = pullRoute(repository, number);
    return pullOf(
      await repository.api.json({ method, path, body: dialect.encode(fields), signal }),
    );
  }
}
