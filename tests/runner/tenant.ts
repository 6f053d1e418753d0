/** Holds a sandbox as a daemon would, so that a test can pick its user and kill it. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { openRunner } from "../../daemon/runner/registry.ts";
import { runnerSettings } from "../../daemon/runner/settings.ts";

const { run, dataDir, image, script, hold } = JSON.parse(process.argv[2]);
const signal = new AbortController().signal;
const settings = z.object(runnerSettings).parse(run);
const runner = await openRunner({ settings, dataDir, log: console.error });
await runner.sweep(signal);
const sandbox = await runner.acquire({ image, purpose: "turn" }, signal);
mkdirSync(join(dataDir, "work/checkout"), { recursive: true });
const cwd = await sandbox.attachCheckout(
  join(dataDir, "work/checkout"),
  { writable: true },
  signal,
);
sandbox.serve((_, response) => void response.end('{"message":"served"}'));
const env = { RADIAL_TURN_TOKEN: "t", RADIAL_SOCKET: sandbox.endpoint.socket };
const child = sandbox.exec({ argv: ["sh", "-ec", script], cwd, env });
console.log(await text(child.stdout) + await text(child.stderr) + `exit ${await child.exited}`);
if (!hold) await runner.close();
