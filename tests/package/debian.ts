import { mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { cached, contentHash } from "../../rig/cache.ts";
import { Child, note, output, run } from "../../rig/child.ts";
import { outsideRig } from "../../rig/namespace.ts";
import { program } from "../../rig/programs.ts";
import { until } from "../../rig/until.ts";

const PACKAGES = "systemd,git,ca-certificates,openssh-client,tini";
const PATH = "/usr/sbin:/usr/bin:/sbin:/bin";

/** A minimal Debian 12 with what the package depends on, and neither Deno nor Node. */
export async function debianRoot(): Promise<string> {
  const directory = await cached(`debian/${contentHash(PACKAGES)}`, async (directory) => {
    const debootstrap = await program("debootstrap", { apt: ["debootstrap"] });
    note("making a Debian root");
    // In a mount namespace of its own, an interrupted run leaves nothing mounted in the cache.
    const command = ["unshare", "--mount", debootstrap, "--variant=minbase"];
    const words = [`--include=${PACKAGES}`, "bookworm", "root", "http://deb.debian.org/debian"];
    const env = { ...process.env, PATH: `${process.env.PATH}:${PATH}` };
    await output(outsideRig([...command, ...words]), { cwd: directory, env });
    await rm(join(directory, "root/var/cache/apt/archives"), { recursive: true });
  });
  return join(directory, "root");
}

/** Boots the root under systemd, in the rig's network. Its changes last until it is disposed of. */
export async function bootDebian(binds: string[]) {
  await using stack = new AsyncDisposableStack();
  // Not in /tmp or a home, which the unit hides.
  const shared = mkdtempSync("/var/cache/radial-test-");
  stack.defer(() => rm(shared, { recursive: true }));
  const nspawn = stack.use(
    new Child([
      await program("systemd-nspawn", { apt: ["systemd-container"] }),
      `--directory=${await debianRoot()}`,
      `--machine=radial-test-${process.pid}`,
      "--volatile=overlay",
      "--register=no",
      "--keep-unit",
      "--console=read-only",
      ...[shared, ...binds].map((bind) => `--bind=${bind}`),
      "--boot",
    ]),
  );
  await nspawn.waitFor(/Reached target.*Multi-User/);
  const init = readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, "utf8").trim();
  const command = (script: string, user = "root") => {
    const enter = ["nsenter", `--target=${init}`, "--all", "--root", "--wd", "env", "-i"];
    return [...enter, `PATH=${PATH}`, "runuser", "-u", user, "--", "sh", "-ec", `cd; ${script}`];
  };
  await until(async () => (await run(command("systemctl show -p Version"))).code === 0, {
    what: () => `systemd:\n${nspawn.output}`,
  });
  const kept = stack.move();
  return {
    /** A directory that has the same path inside and out. */
    shared,
    command,
    ok: (script: string, user?: string) => output(command(script, user)),
    run: (script: string, user?: string) => run(command(script, user)),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
