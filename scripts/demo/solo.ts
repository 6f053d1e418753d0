// One person and `radiald up`: no account and no PDS, so only a Docker engine is started.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { shellWord } from "../../core/text/shell.ts";
import { Child } from "../../rig/child.ts";
import { findRig } from "../../rig/enter.ts";
import { git } from "../../rig/git.ts";
import { ensureImage } from "../../rig/image.ts";
import { denoDirectory, programCommand } from "../../rig/machine.ts";
import { openEngine } from "../../rig/start.ts";
import { writeFiles } from "../../rig/temp.ts";
import { chapter, quote, typed } from "./narrate.ts";
import { FILES } from "./sample.ts";
import type { Stage } from "./story.ts";

const PROJECT = "slug";
/** How this machine reaches the package registries. */
const NETWORK_VARIABLE = /^((HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;

/** The programs stay in this machine's network, from which the daemon reaches a real model. */
export async function setUpSolo(
  stack: AsyncDisposableStack,
  given: Record<string, string>,
): Promise<Stage> {
  const engine = findRig() ?? await openEngine(stack);
  const building = stack.adopt(new AbortController(), (controller) => controller.abort());
  await ensureImage(engine, building.signal);

  const directory = realpathSync(mkdtempSync(join(tmpdir(), "radial-demo-")));
  const checkout = join(directory, PROJECT);
  const dataDir = join(directory, "data");
  writeFiles(checkout, FILES);
  await git(checkout, "init", "--initial-branch", "main");
  await git(checkout, "add", "--all");
  await git(checkout, "commit", "--message", "Add slug.py and its tests");

  // The caller's own Radial settings must not steer the demo to their spaces.
  const kept = Object.entries(given).filter(([name]) => !/^RADIAL_(?!SIDECAR$)/.test(name));
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name));
  const env = {
    PATH: process.env.PATH,
    HOME: directory,
    DENO_DIR: await denoDirectory(),
    ...Object.fromEntries([...network, ...kept]),
    DOCKER_HOST: engine.dockerHost,
    RADIAL_DATA_DIR: dataDir,
  };
  const options = { cwd: checkout, env, input: "" };

  chapter("One command starts an agent on the checkout");
  typed(["radiald", "up"]);
  // In a process group of its own it gets Ctrl-C only from here, and so exactly twice.
  const daemon = stack.adopt(
    new Child([...programCommand("radiald"), "up"], { ...options, detached: true }),
    async (child) => {
      child.kill("SIGINT");
      await child.stop();
    },
  );
  await daemon.waitFor("radial web");
  quote(daemon.stdout.trimEnd());
  return {
    checkout,
    project: PROJECT,
    radial: (args) =>
      Promise.resolve(stack.use(new Child([...programCommand("radial"), ...args], options))),
    radiald: (args) =>
      Promise.resolve(stack.use(new Child([...programCommand("radiald"), ...args], options))),
    farewell: [
      `The checkout and its records are in ${directory}. To see them in the browser:`,
      `  deno task radial web --data-dir ${shellWord(dataDir)}`,
    ],
  };
}
