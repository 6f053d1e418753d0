import type { Repository } from "../forge/forge.ts";
import type { Checkout } from "../git/tree.ts";
import { removeTree } from "../remove-tree.ts";
import type { Runner, Sandbox, SandboxSpec } from "../runner/runner.ts";

export interface WorkplaceOptions {
  repository: Repository;
  runner: Runner;
  spec: SandboxSpec;
  at: Parameters<Repository["checkout"]>[0];
  writable: boolean;
  /** The last chance to use the checkout on the daemon's side. */
  beforeAttach?(checkout: Checkout, sandbox: Sandbox): Promise<void>;
  onStep?(step: "checkout" | "sandbox"): void;
}

export interface Workplace {
  sandbox: Sandbox;
  checkout: Checkout;
  /** The checkout's path inside the sandbox. */
  workdir: string;
}

export interface PendingWorkplace {
  ready: Promise<Workplace>;
  /** Removes whichever parts came to exist. Abort the signal first if they may be under way. */
  discard(): Promise<void>;
}

/** Gets a checkout and a sandbox at the same time, and puts the one in the other. */
export function prepareWorkplace(options: WorkplaceOptions, signal: AbortSignal): PendingWorkplace {
  const { repository, runner, spec, at, writable, beforeAttach, onStep } = options;
  const checkout = repository.checkout(at, signal).then((made) => (onStep?.("checkout"), made));
  const sandbox = runner.acquire(spec, signal).then((made) => (onStep?.("sandbox"), made));
  const ready = Promise.all([checkout, sandbox]).then(async ([checkout, sandbox]) => {
    await beforeAttach?.(checkout, sandbox);
    const giveBack = writable ? undefined : checkout.giveBack;
    const workdir = await sandbox.attachCheckout(checkout.dir, { writable, giveBack }, signal);
    return { sandbox, checkout, workdir };
  });
  const absent = (): undefined => undefined;
  return {
    ready,
    async discard(): Promise<void> {
      const attached = await ready.catch(absent);
      await (await sandbox.catch(absent))?.destroy();
      const unattached = !attached && await checkout.catch(absent);
      if (unattached) await removeTree(unattached.dir);
    },
  };
}
