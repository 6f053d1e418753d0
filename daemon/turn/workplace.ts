import type { Environment } from "../environment/environment.ts";
import type { Repository } from "../forge/forge.ts";
import type { Checkout } from "../git/tree.ts";
import { removeTree } from "../remove-tree.ts";
import type { Sandbox, SandboxSpec } from "../runner/runner.ts";
import type { ReadyHarness } from "./ready-harness.ts";

export interface WorkplaceOptions {
  repository: Repository;
  environment: Environment;
  purpose: SandboxSpec["purpose"];
  at: Parameters<Repository["checkout"]>[0];
  /** The environment may need it to be, even if the work does not. */
  writable: boolean;
  /** The last chance to use the checkout on the daemon's side. */
  beforeAttach?(checkout: Checkout, sandbox: Sandbox): Promise<void>;
  /** In place of a read-only checkout's own. */
  giveBack?(checkout: Checkout): void;
  onStep?(step: "checkout" | "sandbox" | "standby" | "standby given up"): void;
}

export interface Workplace {
  sandbox: Sandbox;
  checkout: Checkout;
  /** The checkout's path inside the sandbox. */
  workdir: string;
  writable: boolean;
  /** The one that waits there, if it was a standby. */
  harness?: ReadyHarness;
}

export interface PendingWorkplace {
  ready: Promise<Workplace>;
  /** Removes whichever parts came to exist. Abort the signal first if they may be under way. */
  discard(): Promise<void>;
}

const absent = (): undefined => undefined;

/** Gets a checkout and a sandbox at the same time, and puts the one in the other. */
export function prepareWorkplace(options: WorkplaceOptions, signal: AbortSignal): PendingWorkplace {
  const { repository, environment, purpose, at, beforeAttach, onStep } = options;
  const acquire = (image: string): Promise<Sandbox> =>
    environment.runner.acquire({ image, purpose }, signal);
  const checkout = repository.checkout(at, signal).then((made) => (onStep?.("checkout"), made));
  const guess = environment.image;
  let sandbox = acquire(guess).then((made) => (onStep?.("sandbox"), made));
  // Its failure matters only if the guess was right, and is then met below.
  sandbox.catch(() => {});
  const ready = checkout.then(async (checkout) => {
    const image = await environment.chooseImage(checkout);
    if (image !== guess) {
      await (await sandbox.catch(absent))?.destroy();
      sandbox = acquire(image);
    }
    const made = await sandbox.catch((error) => {
      if (!signal.aborted) environment.doubtImage();
      throw error;
    });
    await Promise.all([environment.prepare(checkout, made), beforeAttach?.(checkout, made)]);
    const writable = options.writable || environment.needsWritableCheckout;
    const back = options.giveBack ? () => options.giveBack!(checkout) : checkout.giveBack;
    const giveBack = writable ? undefined : back;
    const workdir = await made.attachCheckout(checkout.dir, { writable, giveBack }, signal);
    return { sandbox: made, checkout, workdir, writable };
  });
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
