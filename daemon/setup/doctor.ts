import process from "node:process";
import { ControlClient } from "../../core/control/client.ts";
import type { DaemonStatus } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { isBuiltInTurn } from "../../core/fold/rules.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import { checkSession } from "../../core/pds/login.ts";
import { plural } from "../../core/text/plural.ts";
import type { Workspace } from "../../core/workspace.ts";
import { judgeClock } from "../clock.ts";
import { loadConfig } from "../config/file.ts";
import { allImages } from "../config/image.ts";
import { type Config, typesIn } from "../config/schema.ts";
import { configuredSpaces } from "../config/spaces.ts";
import { allowRepository, pushObstacle } from "../forge/allow.ts";
import { hostsOf, openProfile } from "../profiles.ts";
import { openRunner } from "../runner/registry.ts";
import { commandWorkspace, readSpace } from "./workspace.ts";

const CHECK_TIMEOUT_MS = 60_000;

export interface Diagnosis {
  check: string;
  ok: boolean;
  detail: string;
}

/** Says what it found, or throws the remedy. */
type Check = [name: string, run: (signal: AbortSignal) => Promise<string>];

/** Tries everything that a turn will need, without starting one or writing a record. */
export async function diagnose(path: string, signal: AbortSignal): Promise<Diagnosis[]> {
  const workspace = commandWorkspace();
  let checks: Check[];
  try {
    checks = checksFor(await loadConfig(path), workspace);
  } catch (error) {
    return [{ check: "config", ok: false, detail: messageOf(error) }];
  }
  const found = await Promise.all(
    checks.map(([check, run]) =>
      run(AbortSignal.any([signal, AbortSignal.timeout(CHECK_TIMEOUT_MS)])).then(
        (detail) => ({ check, ok: true, detail }),
        (error) => ({ check, ok: false, detail: messageOf(error) }),
      )
    ),
  );
  return [{ check: "config", ok: true, detail: path }, ...found];
}

function checksFor(config: Config, workspace: Workspace): Check[] {
  const { run: settings } = config;
  const { env } = process;
  return [
    ...Object.keys(config.profiles).map((name): Check => [`profile ${name}`, async (signal) => {
      const { actor, harness, program } = await openProfile(name, config, workspace, { env });
      if (workspace.profiles.get(actor.profile).kind === "session") {
        await checkSession(workspace, actor, signal);
      }
      return `${actor.did}: ${harness} with ${program.credentials.join(", ")}`;
    }]),
    ...configuredSpaces(config, workspace).map((uri): Check => [
      "space",
      async (signal) => membership(await readSpace(workspace, uri, signal), config, workspace),
    ]),
    ...settings.repos.map((entry): Check => ["repository", async (signal) => {
      const space = { uri: entry.space, private: workspace.isPrivate(entry.space) };
      const { url } = await allowRepository({ ...entry, space }, { settings, env }, signal);
      const obstacle = await pushObstacle(url, { settings, env }, signal);
      return obstacle ? `${url} can be read, but takes no implementations: ${obstacle}` : url;
    }]),
    ["runner", (signal) => inspectRunner(config, workspace.directory, signal)],
    ["clock", async (signal) => {
      const { fault } = await judgeClock(hostsOf(config, workspace), signal);
      if (fault) throw new RadialError(fault);
      return "no PDS disagrees with it";
    }],
    ["daemon", async () => {
      const client = new ControlClient(workspace.directory);
      return await client.running() ? judgeDaemon(await client.status()) : "not running";
    }],
  ];
}

/** A running daemon knows what no check here can, such as that its provider refuses the key. */
function judgeDaemon({ pid, faults, unapplied, profiles, waiting }: DaemonStatus): string {
  const pauses = profiles.flatMap(({ name, paused }) =>
    paused ? [`profile ${name} is paused: ${paused.reason}; see \`radiald status\``] : []
  );
  const trouble = [...faults, ...pauses].at(0) ?? unapplied;
  if (trouble) throw new RadialError(trouble);
  const held = waiting.filter(({ attention }) => attention).length;
  return `running, pid ${pid}` +
    (held > 0 ? `, and not taking ${plural(held, "request")}; see \`radiald status\`` : "");
}

async function membership(space: SpaceView, config: Config, workspace: Workspace): Promise<string> {
  const dids = Object.entries(config.profiles)
    .flatMap(([name, { identity = name }]) => workspace.profiles.find(identity)?.did ?? []);
  if (!space.members.some(({ did, kind }) => kind === "agent" && dids.includes(did))) {
    throw new RadialError(
      `no profile is an agent member of ${space.name}; an admin can run \`radial member add ` +
        `--space ${space.uri} --actor ${dids[0] ?? "DID"} --kind agent --role member\``,
    );
  }
  const unread = (await workspace.bus(space.uri)).unread()
    .filter((did) => !config.run.waive.includes(did));
  if (unread.length > 0) {
    throw new RadialError(`${unread.join(", ")} could never be read; see run.waive`);
  }
  const taken = new Set(Object.values(config.profiles).flatMap((it) => typesIn(it, space.uri)));
  const absent = [...taken]
    .filter((type) => !isBuiltInTurn(type) && !space.types.some(({ name }) => name === type));
  const counts = [plural(space.members.length, "member"), plural(space.projects.length, "project")];
  return `${space.name}: ${counts.join(", ")}` +
    (absent.length > 0 ? `, but no type ${absent.join(" or ")}, which artifactTypes names` : "");
}

async function inspectRunner(
  { run }: Config,
  dataDir: string,
  signal: AbortSignal,
): Promise<string> {
  const runner = await openRunner({ settings: run, dataDir, log: () => {} });
  try {
    const found = await Promise.all(allImages(run).map((image) => runner.inspect(image, signal)));
    return [...new Set(found.flat())].join("; ");
  } finally {
    await runner.close();
  }
}
