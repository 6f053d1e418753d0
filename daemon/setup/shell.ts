import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { finished } from "node:stream/promises";
import { abortable } from "../../core/abortable.ts";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice } from "../../core/command/output.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import type { ProjectView, SpaceView } from "../../core/fold/views.ts";
import { projectNamed, spaceNamed } from "../../core/names.ts";
import { describeRefusal } from "../../core/network/refusal.ts";
import { ConfigFile, configPath } from "../config/file.ts";
import type { RunSettings } from "../config/schema.ts";
import { Environment } from "../environment/environment.ts";
import { Environments } from "../environment/environments.ts";
import { openRepositories } from "../forge/repositories.ts";
import { removeTree } from "../remove-tree.ts";
import { openRunner } from "../runner/registry.ts";
import type { Command, Sandbox } from "../runner/runner.ts";
import { prepareWorkplace } from "../turn/workplace.ts";
import { commandWorkspace, readSpace } from "./workspace.ts";

export interface ShellOptions {
  space?: string;
  command?: string;
  config?: string;
}

/** Runs beside a daemon or without one, sharing its toolchains. Returns the shell's exit code. */
export async function openShell(name: string | undefined, options: ShellOptions): Promise<number> {
  const { run } = (await ConfigFile.open(configPath(options.config))).config;
  const ended = new AbortController();
  const signal = AbortSignal.any([interruptSignal(), ended.signal]);
  const { space, project } = await findProject(run, name, options.space, signal);
  const { env } = process;
  const dataDir = dataDirectory();
  const settings = { ...run, sandbox: { ...run.sandbox, warm: 0 } };

  await using opened = new AsyncDisposableStack();
  const own = <T extends { close(): unknown }>(resource: T): T =>
    opened.adopt(resource, async () => void await resource.close());
  // A daemon's mirrors are its alone. What is left here after a crash, its next start removes.
  await mkdir(join(dataDir, "sandboxes"), { recursive: true, mode: 0o700 });
  const scratch = opened.adopt(await mkdtemp(join(dataDir, "sandboxes", "shell-")), removeTree);
  const runner = own(await openRunner({ settings, dataDir, log: notice }));
  const repositories = own(
    openRepositories({ settings, dataDir: scratch, owner: runner.owner, env, log: notice }),
  );
  const log = { info: () => {}, warn: notice };
  const shared = own(new Environments({ settings, dataDir, runner, env, log, guest: true }));
  const environment = new Environment(
    shared,
    { space: space.uri, project, use: "turn", timeoutMs: run.checkTimeoutMs, notice },
    signal,
  );
  const repository = await repositories.open(space, project, signal);
  const pending = prepareWorkplace(
    { repository, environment, purpose: "check", at: {}, writable: true },
    signal,
  );
  opened.defer(() => (ended.abort(), pending.discard()));

  const workplace = await pending.ready;
  const { sandbox, checkout, workdir: cwd } = workplace;
  sandbox.proxy.purpose = {
    project: project.uri,
    onRefused: (refused) => notice(describeRefusal(refused)),
  };
  const { files, setup, ...entered } = await environment.enter(workplace);
  if (setup?.result && setup.result.exitCode !== 0) {
    notice("The setup failed:");
    setup.result.output.trimEnd().split("\n").forEach((line) => notice(`  ${line}`));
  }
  await sandbox.writeFiles(files, signal);
  if (!options.command) {
    notice(`This is ${project.name} on ${checkout.base}. Nothing here is kept.`);
  }
  return await converse(sandbox, options.command, { cwd, env: entered.env }, signal);
}

async function findProject(
  run: RunSettings,
  name: string | undefined,
  spaceName: string | undefined,
  signal: AbortSignal,
): Promise<{ space: SpaceView; project: ProjectView }> {
  const workspace = commandWorkspace();
  const uris = spaceName
    ? [await spaceNamed(workspace, spaceName)]
    : [...run.spaces, ...run.privateSpaces];
  const found = [];
  let refusal: unknown = new RadialError("the configuration names no space; run `radiald up`");
  for (const uri of uris) {
    // A private space's replica is kept current by whoever is connected to its peers.
    if (!workspace.isPrivate(uri)) await readSpace(workspace, uri, signal);
    const { index } = (await workspace.bus(uri)).replica;
    try {
      const [only, other] = index.space().projects;
      if (name === undefined && other) throw new UsageError("there are several projects; name one");
      found.push({ space: index.space(), project: projectNamed(index, name ?? only?.uri) });
    } catch (error) {
      if (error instanceof UsageError) throw error;
      refusal = uris.length === 1 ? error : new RadialError(
        `no configured space has a project${name ? ` "${name}"` : ""}; see \`radial project list\``,
      );
    }
  }
  if (found.length === 0) throw refusal;
  if (found.length === 1) return found[0];
  const places = found.map(({ space, project }) => `${project.name} in ${space.name}`).join(", ");
  throw new UsageError(`that could be ${places}; name the project, or give --space`);
}

/** On a terminal, `script` gives the shell one of its own inside. */
async function converse(
  sandbox: Sandbox,
  command: string | undefined,
  { cwd, env }: Pick<Command, "cwd" | "env">,
  signal: AbortSignal,
): Promise<number> {
  const { stdin, stdout, stderr } = process;
  const terminal = stdin.isTTY && stdout.isTTY;
  const shell = command === undefined ? "bash" : 'bash -c "$RADIAL_COMMAND"';
  const size = `stty rows ${stdout.rows} cols ${stdout.columns}`;
  const child = sandbox.exec({
    argv: terminal
      ? ["script", "--quiet", "--return", "--command", `${size}; exec ${shell}`, "/dev/null"]
      : ["bash", "-c", `exec ${shell}`],
    cwd,
    env: { ...env, RADIAL_COMMAND: command ?? "", ...terminal && { TERM: "xterm-256color" } },
    stdin,
  });
  child.stdout.pipe(stdout, { end: false });
  child.stderr.pipe(stderr, { end: false });
  if (terminal) stdin.setRawMode(true);
  try {
    const output = [child.stdout, child.stderr].map((stream) => finished(stream));
    return (await abortable(Promise.all([child.exited, ...output]), signal))[0];
  } finally {
    if (terminal) stdin.setRawMode(false);
    stdin.destroy();
  }
}
