// Trials in real sandboxes. They write no record, and leave nothing behind.
import { randomBytes } from "node:crypto";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import { shellWord } from "../../core/text/shell.ts";
import { clip, safeLine } from "../../core/text/terminal.ts";
import { answerJson } from "../broker/proxy.ts";
import type { Harness } from "../harness/harness.ts";
import { TURN_TOKEN_PREFIX } from "../runner/endpoint.ts";
import type { Runner, Sandbox } from "../runner/runner.ts";
import { redact } from "../text/redact.ts";
import { runProjectCommand } from "../environment/command.ts";
import type { Environments } from "../environment/environments.ts";
import { commandsOf } from "../environment/variables.ts";
import { TurnLog } from "../turn/log.ts";

const COMMAND_TIMEOUT_MS = 20_000;
const POLL_MS = 100;
const MAX_QUOTED_LENGTH = 400;
/** Enough for one call. The trial ends at the first reply in any case. */
const BUDGET = { tokens: 100_000, costMicroUsd: 1_000_000 };
const PROMPT = "# Radial turn: doctor\n\nThis only tests the connection. Reply with the word OK.";

export interface Place {
  runner: Runner;
  image: string;
  dataDir: string;
  signal: AbortSignal;
}

async function inSandbox<T>(
  { runner, image, signal }: Place,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await runner.acquire({ image, purpose: "turn" }, signal);
  try {
    return await abortable(work(sandbox), signal);
  } finally {
    await sandbox.destroy();
  }
}

function sh(sandbox: Sandbox, command: string, signal: AbortSignal) {
  const limits = { cwd: "/", env: {}, timeoutMs: COMMAND_TIMEOUT_MS };
  return runProjectCommand(sandbox, { name: "doctor", command, ...limits }, signal)
    .then(({ exitCode, output }) => ({ ok: exitCode === 0, said: quoted(output) }));
}

function quoted(text: string): string {
  return clip(safeLine(text.trim().replace(/\s+/g, " ")), MAX_QUOTED_LENGTH);
}

/** A sandbox starts, sees a checkout, has git, and reaches the daemon with the sidecar. */
export function proveSandbox(place: Place): Promise<string> {
  const { image, dataDir, signal } = place;
  return inSandbox(place, async (sandbox) => {
    const mark = randomBytes(8).toString("hex");
    const parent = await mkdtemp(join(dataDir, "doctor-"));
    const dir = join(parent, "checkout");
    let workdir: string;
    try {
      await mkdir(dir);
      await writeFile(join(dir, "mark"), mark);
      await Promise.all([dir, join(dir, "mark")].map((path) => chmod(path, 0o755)));
      workdir = await sandbox.attachCheckout(dir, { writable: false }, signal);
    } finally {
      await rm(parent, { recursive: true, force: true });
    }
    const expect = async (command: string, fault: string): Promise<void> => {
      const { ok, said } = await sh(sandbox, command, signal);
      if (!ok || !said.includes(mark)) throw new RadialError(`a sandbox ${fault} (${said})`);
    };
    await expect(`cat ${workdir}/mark`, `cannot read a checkout; share ${dataDir} with the engine`);
    await expect(`git --version && echo ${mark}`, `has no git; add it to the image ${image}`);
    sandbox.serve((_, response) => answerJson(response, 200, { message: mark }));
    await expect(
      `RADIAL_TURN_TOKEN=doctor RADIAL_SOCKET=${sandbox.endpoint.socket} ` +
        "radial message post --body doctor",
      "cannot call the daemon; check run.turnTransport",
    );
    return `${image} started, read a checkout and called back`;
  });
}

/** The status with which `url` answers a sandbox of the project, or why it does not. */
export function fetchFromSandbox(
  place: Place,
  url: string,
  project?: string,
): Promise<{ status: number } | { fault: string }> {
  return inSandbox(place, async (sandbox) => {
    sandbox.proxy.purpose = { project };
    // The head of each reply is kept, since the proxy gives its reasons there.
    const command = `curl -sS --max-time 15 -o /dev/null -D - ${shellWord(url)} 2>&1 | ` +
      "grep -E '^(HTTP/|curl:)|not found'";
    const { said } = await sh(sandbox, command, place.signal);
    const fault = /Radial.*?(?= curl:|$)|curl: .*/.exec(said)?.[0];
    const status = [...said.matchAll(/HTTP\/\S+ (\d{3})/g)].at(-1)?.[1];
    return fault || !status ? { fault: fault ?? said } : { status: Number(status) };
  });
}

/** The profile's own harness runs in a sandbox until its model first replies. */
export function proveModel(
  place: Place,
  harness: Harness,
  environments: Environments,
): Promise<string> {
  return inSandbox(place, async (sandbox) => {
    using ending = new DisposableStack();
    const ended = ending.adopt(new AbortController(), (it) => it.abort());
    const signal = AbortSignal.any([place.signal, ended.signal]);
    const token = TURN_TOKEN_PREFIX + randomBytes(24).toString("hex");
    const { endpoint, home } = sandbox;
    const image = await environments.contentsOf(place.image, sandbox, signal);
    const tools = await environments.obtainHarness(harness.source, image, () => {}, signal);
    await sandbox.attachTools(tools.map(({ path }) => path), signal);
    const PATH = [...tools.map(commandsOf), image.path].join(":");
    const run = await harness.begin({ token, endpoint, home, workdir: "/tmp", signal }, BUDGET);
    const secrets = (): string[] => [token, ...run.secrets()];
    sandbox.proxy.grant(run.hosts ?? []);
    sandbox.serve((call, response) => run.route(call, response) || answerJson(response, 404, {}));
    await sandbox.writeFiles(run.files, signal);
    const env = { ...run.env, PATH };
    const child = sandbox.exec({ argv: run.argv, cwd: "/tmp", env, stdin: run.input });
    void run.say(PROMPT);
    await child.started;

    let complaint = "";
    let exited = false;
    const log = new TurnLog(() => {}, secrets);
    Promise.allSettled([
      log.follow(child.stdout, (line) => run.read(line)),
      log.follow(child.stderr, (line) => complaint = line.trim() || complaint),
    ]).then(() => exited = true);
    for (;; await sleep(POLL_MS, undefined, { signal })) {
      const failure = run.failure()?.message;
      if (failure) throw new RadialError(quoted(redact(failure, secrets())));
      if (run.usage().inputTokens > 0) {
        return `${run.model() ?? "the model"} answered ${harness.name}`;
      }
      if (exited) throw new RadialError(`${harness.name} called no model (${quoted(complaint)})`);
    }
  });
}
