import { text } from "node:stream/consumers";
import { makeCheckout, never, sh, testRunner, TURN } from "../../rig/runner.ts";
import { emptyProgram } from "../build/cached-binary.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";

const BODY = "A line of a plan.\n".repeat(200);

/** Timed inside a sandbox, against a listener that answers at once in place of the PDS write. */
export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using runner = await testRunner();
  const sandbox = await runner.acquire(TURN, never);
  const files = { empty: await Deno.readFile(await emptyProgram()), "plan.md": BODY };
  const checkout = await makeCheckout(runner, files);
  await Deno.chmod(`${checkout}/empty`, 0o755);
  const cwd = await sandbox.attachCheckout(checkout, { writable: false }, never);
  sandbox.serve(async (request, response) => {
    await text(request);
    response.end('{"message":"recorded"}');
  });
  const env = { RADIAL_TURN_TOKEN: "token", RADIAL_SOCKET: sandbox.endpoint.socket };

  async function time(command: string): Promise<number> {
    const script = `a=$EPOCHREALTIME; ${command} >/dev/null; echo $a $EPOCHREALTIME`;
    const { code, stdout, stderr } = await sh(sandbox, "", {
      argv: ["bash", "-ec", script],
      cwd,
      env,
    });
    if (code !== 0) throw new Error(`${command} exited with ${code}: ${stderr}`);
    const [start, end] = stdout.split(" ").map(Number);
    return (end - start) * 1000;
  }
  const { call, empty } = await interleave({
    call: () => time("radial artifact submit --title Plan --body-file plan.md"),
    empty: () => time("./empty"),
  }, { runs: quick ? 10 : 100 });
  return [figure({ name: "sidecar call", value: call, baseline: empty, unit: "ms", atMost: 2 })];
}
