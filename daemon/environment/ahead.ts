import type { Repository } from "../forge/forge.ts";
import { removeTree } from "../remove-tree.ts";
import { Environment, type EnvironmentOptions } from "./environment.ts";
import type { Environments } from "./environments.ts";

export interface Ahead extends Pick<EnvironmentOptions, "space" | "project"> {
  repository: Repository;
  log: { info(message: string): void };
}

/** Builds a project's image and installs its toolchains, so that its first turn need not wait. */
export async function prepareAhead(
  environments: Environments,
  { space, project, repository, log }: Ahead,
  signal: AbortSignal,
): Promise<void> {
  // A repository that cannot be read is reported by whatever asks for it.
  const checkout = await repository.checkout({}, signal).catch(() => undefined);
  if (!checkout) return;
  const done = new AbortController();
  const environment = new Environment(
    environments,
    { space, project, use: "turn", timeoutMs: 0, notice: (text) => log.info(text) },
    AbortSignal.any([signal, done.signal]),
  );
  try {
    await environment.installAhead(checkout);
  } finally {
    done.abort();
    if (checkout.giveBack) checkout.giveBack();
    else await removeTree(checkout.dir);
  }
}
