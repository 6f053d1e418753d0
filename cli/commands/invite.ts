import { type Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { withGrant, withSpace } from "../options.ts";
import { relaysOption } from "../private/options.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MAX_DAYS = 30;

function lifetime(text: string): number {
  const [, count, unit] = /^(\d+) ?([smhd])$/.exec(text.trim().toLowerCase()) ?? [];
  const ms = Number(count) * UNIT_MS[unit];
  if (ms > 0 && ms <= MAX_DAYS * UNIT_MS.d) return ms;
  throw new InvalidArgumentError(`give a time such as 30m, 12h or 7d, of at most ${MAX_DAYS}d`);
}

export function define(invite: Command): void {
  withGrant(withSpace(invite))
    .addOption(
      new Option("--expires <time>", "how long it can be used, such as 12h")
        .argParser(lifetime).default(lifetime("3d"), "3d"),
    )
    .option("--wait", "stay reachable until it is used; the default on a terminal with no daemon")
    .option("--no-wait", "print it and end")
    .addOption(relaysOption())
    .examples("radial invite", "radial invite --role admin --expires 1h")
    .action(async (options) => (await import("../private/tickets.ts")).invite(options));
}
