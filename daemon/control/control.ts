import { abandoned } from "../../core/control/ledger.ts";
import { readLogPage } from "../../core/control/log-lines.ts";
import type {
  Control,
  DaemonStatus,
  LogPage,
  TurnDetail,
  TurnFilter,
  TurnLogLine,
  TurnView,
  UsageRow,
} from "../../core/control/types.ts";
import { RadialError } from "../../core/errors.ts";
import { shortId } from "../../core/records/id.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { PendingRecord } from "../ledger/outbox.ts";
import { readTurnLog } from "../ledger/turn-log.ts";

const MIN_ID_LENGTH = 3;
const MAX_QUOTED_LENGTH = 200;

/** Answers from the ledger. With no dispatcher it serves a data directory whose daemon is down. */
export class LedgerControl implements Control {
  /** How the configuration file differs from what the daemon runs with. */
  unapplied: string | undefined;

  constructor(private readonly ledger: Ledger, private readonly dispatcher?: Dispatcher) {}

  status(): Promise<DaemonStatus> {
    return Promise.try(() => ({ ...this.running().status(), unapplied: this.unapplied }));
  }

  turns(filter: TurnFilter = {}): Promise<TurnView[]> {
    return Promise.try(() => {
      const request = filter.request && this.uriOf(filter.request);
      const turns = this.ledger.turns.list({ ...filter, request });
      if (this.dispatcher) return turns;
      return turns.map(abandoned).filter(({ state }) => !filter.live || state !== "interrupted");
    });
  }

  turn(turn: string): Promise<TurnDetail> {
    return Promise.try(() => {
      const view = this.find(turn);
      return { ...view, retryRefusal: this.running().retryRefusal(view) };
    });
  }

  async logPage(turn: string, from: number): Promise<LogPage> {
    const view = this.find(turn);
    const ended = !this.dispatcher?.isLive(view.id);
    const page = await readLogPage(this.ledger.turns.logPath(view.id), from, ended);
    if (page.complete) page.lines.push(...this.epilogue(view, page.next === 0, true));
    return page;
  }

  async *log(
    turn: string,
    { follow = false, signal }: { follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncIterable<TurnLogLine> {
    const view = this.find(turn);
    const { id, endedAt } = view;
    const growing = (): boolean => follow && this.dispatcher?.isLive(id) === true;
    let empty = true;
    for await (const line of readTurnLog(this.ledger.turns.logPath(id), growing, signal)) {
      empty = false;
      yield line;
    }
    yield* this.epilogue(view, empty, !follow || !!endedAt);
  }

  /** What a log's file cannot say of itself. */
  private *epilogue(view: TurnView, empty: boolean, withWork: boolean): Iterable<TurnLogLine> {
    const { id, startedAt, endedAt } = view;
    const at = Date.parse(endedAt ?? startedAt);
    if (empty) yield { at, kind: "notice", text: "The log was removed to fit run.logs.totalKb." };
    const unwritten = this.ledger.turns.kept(id) ??
      this.ledger.outbox.all().find((entry) => entry.turn === id)?.record;
    if (!unwritten || !withWork) return;
    yield { at, kind: "notice", text: `This ${unwritten.kind} has not been written:` };
    yield { at, kind: "text", text: textOf(unwritten) };
  }

  cancel(turn: string): Promise<TurnView> {
    return Promise.try(() => {
      const view = this.find(turn);
      if (!this.running().cancel(view.id)) {
        throw new RadialError(
          `turn ${view.id} is already ${view.state}; see \`radiald turn list\``,
        );
      }
      return { ...view, state: "cancelled" };
    });
  }

  retry(turn: string): Promise<TurnView> {
    return Promise.try(() => {
      const view = this.find(turn);
      this.running().retry(view);
      return view;
    });
  }

  resetClaim(request: string): Promise<void> {
    return Promise.try(() => {
      const uri = this.uriOf(request);
      if (!this.ledger.notes.reset(uri) && this.ledger.turns.list({ request: uri }).length === 0) {
        throw unknown(request);
      }
      this.dispatcher?.wake();
    });
  }

  usage(days: number): Promise<UsageRow[]> {
    return Promise.try(() => this.ledger.usage.rows(days));
  }

  private running(): Dispatcher {
    if (this.dispatcher) return this.dispatcher;
    throw new RadialError("no daemon is running on this data directory; start `radiald run`");
  }

  find(text: string): TurnView {
    const { turns } = this.ledger;
    const numbered = /^\d{1,15}$/.test(text.trim()) ? turns.get(Number(text)) : undefined;
    const view = numbered ?? turns.list({ request: this.uriOf(text), limit: 1 }).at(0);
    if (!view) throw unknown(text);
    return view;
  }

  /** The URI of the request that a ref, or the start of an id, names. */
  private uriOf(input: string): string {
    const text = input.trim();
    if (text.startsWith("at://")) return text.split("#")[0];
    const matches = text.length < MIN_ID_LENGTH
      ? []
      : this.ledger.turns.requests().filter((uri) => shortId(uri).startsWith(text.toLowerCase()));
    if (matches.length === 1) return matches[0];
    if (matches.length === 0) throw unknown(text);
    throw new RadialError(`${text} fits ${matches.length} requests; give more of the id`);
  }
}

function unknown(text: string): RadialError {
  const quoted = JSON.stringify(text.slice(0, MAX_QUOTED_LENGTH));
  return new RadialError(`this daemon has had no turn for ${quoted}; see \`radiald turn list\``);
}

function textOf({ input }: PendingRecord): string {
  const { body, ...rest } = { body: "", ...input };
  return `${JSON.stringify(rest)}\n\n${body ?? ""}`;
}
