// A standby is a workplace that is made before its request: a sandbox with the base checked out,
// the cached setup unpacked and, for a turn, the harness running. It runs no command of the
// project's, and is used once.
//
// Nothing about it is assumed to be current. The turn or check that takes it fetches as usual, moves
// the checkout, works out its environment afresh, and uses the standby only if that is the same.
import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { abortable } from "../../core/abortable.ts";
import { Environment, type EnvironmentOptions } from "../environment/environment.ts";
import type { Environments } from "../environment/environments.ts";
import type { Repository } from "../forge/forge.ts";
import type { Checkout } from "../git/tree.ts";
import type { Harness } from "../harness/harness.ts";
import { readRepositorySetup } from "../harness/setup/repository.ts";
import { removeTree } from "../remove-tree.ts";
import { TURN_TOKEN_PREFIX } from "../runner/endpoint.ts";
import { type Lending, lentTree } from "./lent-tree.ts";
import { ReadyHarness, type ReadyParts } from "./ready-harness.ts";
import {
  type PendingWorkplace,
  prepareWorkplace,
  type Workplace,
  type WorkplaceOptions,
} from "./workplace.ts";

const TOKEN_BYTES = 24;

export function newTurnToken(): string {
  return TURN_TOKEN_PREFIX + randomBytes(TOKEN_BYTES).toString("hex");
}

export interface StandbySpec extends Pick<EnvironmentOptions, "space" | "project"> {
  repository: Repository;
  base?: string;
  /** Absent for a check's. */
  harness?: Harness;
  writable: boolean;
}

interface Made extends Lending {
  harness?: ReadyHarness;
}

export class Standby {
  /** That of the turn which takes it. It opens nothing before then. */
  readonly token: string = newTurnToken();
  /** Resolves with whether there is anything to take. Rejects if making it failed. */
  readonly made: Promise<boolean>;
  readonly #ended = new AbortController();
  readonly #environment: Environment;
  #pending!: PendingWorkplace;
  #made: Made | undefined;
  /** Absent while its files are being changed. */
  #checkout: Checkout | undefined;
  #discarded: Promise<void> | undefined;

  constructor(readonly spec: StandbySpec, private readonly environments: Environments) {
    const { space, project, harness } = spec;
    this.#environment = new Environment(environments, {
      space,
      project,
      use: harness ? "turn" : "check",
      harness: harness?.source,
      timeoutMs: environments.settings.checkTimeoutMs,
      notice: () => {},
    }, this.#ended.signal);
    this.made = this.#make().then((made) => (this.#made = made) !== undefined);
  }

  /** Whether its project gives every turn a writable checkout. Known once it is made. */
  get suitsAnyTurn(): boolean {
    return this.#made !== undefined && this.#environment.needsWritableCheckout;
  }

  /** Like `prepareWorkplace`, which it falls back on. It is the caller's to discard from now on. */
  prepare(options: WorkplaceOptions, signal: AbortSignal): PendingWorkplace {
    let other: PendingWorkplace | undefined;
    // Whatever is wrong with the request itself, the usual way will meet it too and say so.
    const ready = this.#adopt(options, signal).catch(() => undefined).then((adopted) => {
      if (adopted) return adopted;
      void this.discard();
      options.onStep?.("standby given up");
      signal.throwIfAborted();
      return (other = prepareWorkplace(options, signal)).ready;
    });
    return {
      ready,
      discard: async () => {
        await ready.catch(() => {});
        await Promise.all([this.discard(), other?.discard()]);
      },
    };
  }

  /** Never rejects. */
  discard(): Promise<void> {
    this.#ended.abort();
    return this.#discarded ??= this.#pending.discard().catch(() => {});
  }

  async #make(): Promise<Made | undefined> {
    const { spec: { project, repository, base, harness, writable }, environments } = this;
    const [environment, { signal }] = [this.#environment, this.#ended];
    let packs: string[] = [];
    let read: Pick<ReadyParts, "setup" | "entries"> | undefined;
    this.#pending = prepareWorkplace({
      repository,
      environment,
      purpose: harness ? "turn" : "check",
      at: { base },
      writable,
      async beforeAttach(checkout): Promise<void> {
        packs = await readdir(join(checkout.dir, ".git/objects/pack"));
        if (!harness) return;
        const setup = await readRepositorySetup(checkout, signal);
        const { entries } = await environments.filesAt(checkout.trusted, checkout, signal);
        read = { setup, entries };
      },
      giveBack: ({ dir }) =>
        (this.#checkout?.giveBack ?? (() => removeTree(dir).catch(() => {})))(),
    }, signal);
    const workplace = await this.#pending.ready;
    const { sandbox, checkout, workdir } = workplace;
    this.#checkout = checkout;
    // Only a plain checkout of a base can be given back, and only such a one can be moved.
    // A note tells of something missing from it, and a moved one would not repeat that.
    if (!checkout.giveBack || checkout.notes.length > 0) return undefined;
    if (!environment.restores(harness ? "turn" : "check")) return undefined;
    sandbox.proxy.purpose = { project: project.uri };
    const entered = await environment.enter(workplace);
    if (entered.setup?.result) return undefined;
    const made = { workplace, packs, path: entered.env.PATH, owner: environments.runner.owner };
    if (!harness?.waits || !environment.installsHarness) return made;
    const { endpoint, home } = sandbox;
    const site = { token: this.token, endpoint, home, workdir, signal };
    const parts = { harness, site, sandbox, entered, ...read! };
    return { ...made, harness: await ReadyHarness.start(parts) };
  }

  async #adopt(options: WorkplaceOptions, signal: AbortSignal): Promise<Workplace | undefined> {
    const { repository, environment, at, beforeAttach, onStep } = options;
    if (!await abortable(this.made, signal)) return undefined;
    const { workplace, harness } = this.#made!;
    const before = this.#checkout;
    this.#checkout = undefined;
    const advanced = await repository.advance(lentTree(this.#made!, signal), at, signal);
    if (!advanced) return void (this.#checkout = before);
    const { checkout, changes, arrived } = advanced;
    onStep?.("checkout");
    const [alike] = await Promise.all([
      environment.continues(this.#environment, checkout, workplace.sandbox),
      beforeAttach?.(checkout, workplace.sandbox),
    ]).finally(() => arrived);
    this.#checkout = checkout;
    const writable = options.writable || environment.needsWritableCheckout;
    if (!alike || writable !== workplace.writable) return undefined;
    const survives = harness?.survives(changes);
    if (!survives) await harness?.dismiss(signal);
    environment.takeOver(this.#environment);
    onStep?.("standby");
    return { ...workplace, checkout, harness: survives ? harness : undefined };
  }
}
