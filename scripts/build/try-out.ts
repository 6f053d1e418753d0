import { fileURLToPath } from "node:url";
import { run } from "../../rig/child.ts";
import { loopbackOnly } from "../../rig/loopback.ts";
import { inNetworkOf } from "../../rig/namespace.ts";
import type { Programs } from "../package/smoke.ts";

/**
 * Runs the smoke test on new binaries, and returns what went wrong, if anything. It gets a process
 * of its own so that its endpoints can be kept off the machine's network.
 */
export async function tryOut(programs: Programs): Promise<string | undefined> {
  await using network = await loopbackOnly();
  const script = fileURLToPath(import.meta.url);
  const command = [Deno.execPath(), "run", "--quiet", "-A", script, JSON.stringify(programs)];
  const { code, stderr } = await run(inNetworkOf(network?.pid, command));
  return code === 0 ? undefined : stderr.trim() || `the smoke test exited with ${code}`;
}

if (import.meta.main) {
  const { smokeTest } = await import("../package/smoke.ts");
  await smokeTest(JSON.parse(Deno.args[0])).catch((error: Error) => {
    console.error(error.message);
    Deno.exit(1);
  });
  Deno.exit(0);
}
