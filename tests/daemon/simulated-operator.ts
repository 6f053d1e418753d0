// Carries out the real `decide` against a simulated world, as the daemon's loop does a real one.
import type { RequestView } from "../../core/fold/views.ts";
import { derivedKey } from "../../core/records/id.ts";
import type { Kind } from "../../core/records/types.ts";
import { formatRef, pin, splitUri } from "../../core/records/uri.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { afterFailure, type Note, noteOn } from "../../daemon/decide/attempts.ts";
import { NOTHING_SPENT } from "../../daemon/decide/budget.ts";
import { decide } from "../../daemon/decide/decide.ts";
import type { LiveTurn, StartStep, Step } from "../../daemon/decide/situation.ts";
import { SPACE } from "../core/team.ts";
import { iso, Reader, type World } from "./simulated-space.ts";

const settings = parseConfig({}).run;

export interface Faults {
  skewMs: number;
  /** The share of turns that fail, and of confirmations that a rival does not answer. */
  failures: number;
}

export class SimulatedOperator {
  readonly reader: Reader;
  /** The request of each harness that started. */
  readonly started: string[] = [];
  private readonly notes = new Map<string, Note>();
  private readonly unwritten = new Map<string, number>();
  private readonly seenAt = new Map<string, number>();
  private readonly turns = new Map<number, LiveTurn>();
  private readonly writing = new Set<string>();
  private nextTurn = 1;
  private wakeAt = Infinity;
  private down = false;

  constructor(
    private readonly world: World,
    readonly did: string,
    private readonly project: () => string,
    private readonly faults: Faults,
  ) {
    this.reader = new Reader(world, did);
    this.reader.onChange = () => this.wake();
    world.readers.push(this.reader);
  }

  private get now() {
    return this.world.now + this.faults.skewMs;
  }

  /** Loses all but the ledger. */
  crash(downMs: number) {
    if (this.down) return;
    this.down = true;
    for (const { request, phase } of this.turns.values()) {
      if (phase === "running") this.fail(request);
    }
    this.turns.clear();
    this.seenAt.clear();
    this.world.after(downMs, () => {
      this.down = false;
      this.wake();
    });
  }

  private wake(ms = 0) {
    const at = this.world.now + ms;
    if (at >= this.wakeAt) return;
    this.wakeAt = at;
    this.world.after(ms, () => {
      if (this.wakeAt !== at) return;
      this.wakeAt = Infinity;
      if (!this.down) this.pass();
    });
  }

  private pass() {
    const { now, notes, unwritten, seenAt } = this;
    const requests = this.reader.open();
    for (const key of requests.map(formatRef)) if (!seenAt.has(key)) seenAt.set(key, now);
    const { steps, wakeAt } = decide({
      ...{ now, settings, notes, unwritten },
      spaces: [{
        ...{ uri: SPACE, requests, seenAt, unreviewed: [], unchecked: [] },
        agents: this.world.rules.view.agents,
        workers: [{ profile: "bot", harness: "claude", did: this.did, types: ["plan"] }],
        access: new Map([[this.project(), {}]]),
      }],
      turns: [...this.turns.values()],
      checking: 0,
      pauses: new Map(),
      today: { total: NOTHING_SPENT, byRequester: new Map() },
    });
    for (const step of steps) this.carryOut(step);
    if (wakeAt < Infinity) this.wake(wakeAt - now);
  }

  private carryOut(step: Step) {
    if (step.kind === "start") this.start(step);
    else if (step.kind === "confirm") this.work(this.turns.get(step.turn)!);
    else if (step.kind === "stop") {
      this.turns.delete(step.turn);
      this.wake();
    } else if (step.kind === "park") {
      this.post(step.request, "message", { re: pin(step.request), body: "It keeps failing." });
    } else if (step.kind === "renew" || step.kind === "release") {
      const { uri, generation, createdAt, expiresAt } = step.claim;
      const change = step.kind === "release"
        ? { released: true, expiresAt }
        : { expiresAt: iso(this.now + settings.claims.leaseMs) };
      const fields = { generation, createdAt, renewedAt: iso(this.now), ...change };
      this.writeClaim(step.request, splitUri(uri).rkey, fields);
    } else throw new Error(`nothing here calls for a ${step.kind}`);
  }

  private start({ space, request, worker, claim }: StartStep) {
    const { world } = this;
    const { generation, rivals } = claim ?? {};
    const id = this.nextTurn++;
    const turn: LiveTurn = { id, space, request, worker, generation, phase: "claiming" };
    this.turns.set(id, turn);
    if (!generation) return this.work(turn);
    this.notes.set(formatRef(request), { ...noteOn(request, this.notes), generation });
    const times = { createdAt: iso(this.now), expiresAt: iso(this.now + settings.claims.leaseMs) };
    const rkey = derivedKey(request.uri, String(generation));
    this.writeClaim(request, rkey, { generation, ...times }, () => {
      const answering = rivals!.filter(() => !world.chance(this.faults.failures));
      const silent = answering.length < rivals!.length;
      world.after(world.between(10, 40), () => {
        this.reader.read(answering);
        world.after(silent ? settings.claims.confirmMs : world.between(10, 40), () => {
          turn.phase = "read";
          this.wake();
        });
      });
    });
  }

  private work(turn: LiveTurn) {
    const { world } = this;
    const { request } = turn;
    turn.phase = "running";
    this.started.push(request.uri);
    // One turn in twenty outlasts a lease.
    world.after(world.between(1000, world.chance(0.05) ? 200_000 : 20_000), () => {
      if (!this.turns.delete(turn.id)) return;
      if (request.body === "impossible" || world.chance(this.faults.failures)) this.fail(request);
      else this.post(request, "artifact", { request: pin(request), type: "plan", body: "Done." });
      this.wake();
    });
  }

  private fail(request: RequestView) {
    const note = afterFailure(noteOn(request, this.notes), { cause: "x" }, settings, this.now);
    this.notes.set(formatRef(request), note);
  }

  private writeClaim(request: RequestView, rkey: string, fields: object, then = () => {}) {
    if (this.writing.has(rkey)) return;
    this.writing.add(rkey);
    this.world.after(this.world.between(20, 80), () => {
      this.writing.delete(rkey);
      const anchor = { goal: request.goal, request: pin(request) };
      this.world.publish(this.did, "claim", { ...anchor, ...fields }, rkey);
      then();
    });
  }

  private post(request: RequestView, kind: Kind, fields: object) {
    const key = formatRef(request);
    this.unwritten.set(key, this.now);
    const record = { goal: request.goal, createdAt: iso(this.now), ...fields };
    this.world.after(this.world.between(20, 80), () => {
      this.unwritten.delete(key);
      this.world.publish(this.did, kind, record, derivedKey(key));
    });
  }
}
