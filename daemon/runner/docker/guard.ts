import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { RadialError, UnavailableError } from "../../../core/errors.ts";
import { abortable } from "../../../core/abortable.ts";
import type { Leftovers } from "../leftovers.ts";
import type { Supervisor } from "../supervisor.ts";
import type { Containers } from "./containers.ts";

/**
 * Runs in a sandbox's network and host-name namespaces, with the guard's own files. Its arguments
 * are the sandbox's name, the IPv4 ranges and the IPv6 ranges.
 */
const APPLY = `set -e
# A process id can be reused, and these rules must land nowhere else.
read -r name </proc/sys/kernel/hostname
[ "$name" = "$1" ] || { echo "its process is gone" >&2; exit 1; }

rules() {
  for range in $1; do
    # Several clouds serve DNS at their metadata address.
    echo "rule add priority 100 to $range ipproto 17 dport 53 lookup main"
    echo "rule add priority 100 to $range ipproto 6 dport 53 lookup main"
    [ -z "$2" ] || echo "rule add priority 150 to $range oif $2 lookup 150"
    echo "rule add priority 200 to $range prohibit"
  done
  [ -z "$2" ] || echo "route add local default dev $2 table 150"
}

# IPv4 ignores a prohibition for a socket that names a device, so those are looped back instead.
{ read -r _ && read -r device _ || true; } </proc/net/route
rules "$2" "$device" | ip -4 -batch -
[ -z "$3" ] || [ ! -e /proc/net/if_inet6 ] || rules "$3" "" | ip -6 -batch -`;

/**
 * Cuts sandboxes off from the blocked ranges, with routing rules that they lack the capability to
 * change. One container does this for all of them, since a helper for each would double the cost
 * of a start. It has no network, and reads nothing that a sandbox wrote.
 */
export class Guard {
  readonly #ranges: string[];
  readonly #closing = new AbortController();
  #current: Promise<Supervisor> | undefined;
  #removed: Promise<unknown> = Promise.resolve();

  constructor(
    readonly containers: Containers,
    readonly leftovers: Leftovers,
    readonly image: string,
    ranges: string[],
  ) {
    this.#ranges = [false, true].map((ipv6) =>
      ranges.filter((range) => range.includes(":") === ipv6).join(" ")
    );
  }

  /** Starts the guard's container unless it runs. */
  prepare(): Promise<Supervisor> {
    return this.#current ??= this.#start();
  }

  /** Rejects unless the rules are in place. Nothing untrusted may have run in the sandbox yet. */
  async protect(name: string, pid: number, signal: AbortSignal): Promise<void> {
    const guard = await abortable(this.prepare(), signal);
    const enter = ["nsenter", `--target=${pid}`, "--net", "--uts"];
    const argv = [...enter, "sh", "-c", APPLY, "sh", name, ...this.#ranges];
    const { stderr, exited } = guard.exec({ argv, cwd: "/", env: {} });
    const [said, code] = await this.containers.ask(() =>
      abortable(Promise.all([text(stderr), exited]), signal)
    );
    if (code === 0) return;
    throw new (guard.alive ? RadialError : UnavailableError)(
      `the network guard failed (${said.trim().split("\n")[0]}), so the sandbox was not used; ` +
        "check run.guardImage, or block the ranges yourself and set run.blockedRanges to []",
    );
  }

  async close(): Promise<void> {
    this.#closing.abort();
    (await this.#current?.catch(() => undefined))?.close(new RadialError("the runner is closed"));
    await this.#removed;
  }

  #start(): Promise<Supervisor> {
    const name = `radial-guard-${randomBytes(6).toString("hex")}`;
    const started = this.containers.start({
      name,
      purpose: "guard",
      image: this.image,
      user: "0:0",
      env: [],
      host: {
        NetworkMode: "none",
        PidMode: "host",
        // To open another user's namespaces, to enter them, and to add the rules.
        CapAdd: ["SYS_PTRACE", "SYS_ADMIN", "NET_ADMIN"],
        SecurityOpt: ["no-new-privileges", "label=disable"],
      },
    }, this.#closing.signal);
    const removed = started.then(({ ended }) => ended, () => {}).then(() => {
      this.#current = undefined;
      return this.leftovers.remove(name, () => this.containers.remove(name));
    });
    const earlier = this.#removed;
    this.#removed = removed.then(() => earlier);
    return started;
  }
}
