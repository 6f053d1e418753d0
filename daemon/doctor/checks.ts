import type { DaemonStatus, Diagnosis } from "../../core/control/types.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { isBuiltInTurn } from "../../core/fold/rules.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import { checkSession } from "../../core/pds/login.ts";
import { plural } from "../../core/text/plural.ts";
import type { Workspace } from "../../core/workspace.ts";
import { judgeClock } from "../clock.ts";
import { allImages, imageFor } from "../config/image.ts";
import { type Config, typesIn } from "../config/schema.ts";
import { configuredSpaces } from "../config/spaces.ts";
import type { Environments } from "../environment/environments.ts";
import { checkConsent } from "../forge/allow.ts";
import type { Profile } from "../dispatch/context.ts";
import { hostsOf } from "../profiles.ts";
import type { Runner } from "../runner/runner.ts";
import { readSpace } from "../setup/workspace.ts";
import { proveRepository } from "./repository.ts";
import { fetchFromSandbox, type Place, proveModel, proveSandbox } from "./sandbox.ts";

const CHECK_TIMEOUT_MS = 120_000;
const PUBLIC_REGISTRY = "https://registry.npmjs.org/-/ping";
/** A registry may answer anyone at its root, but wants a login before it admits to any package. */
const ABSENT_PACKAGE = "radial-doctor";

/** A daemon's parts: those of a running one, or made for the occasion. */
export interface Patient {
  config: Config;
  configFile?: string;
  workspace: Workspace;
  env: Record<string, string | undefined>;
  runner(): Promise<Runner>;
  environments(): Promise<Environments>;
  profile(name: string): Promise<Profile>;
  status?(): Promise<DaemonStatus>;
}

/** Says what it found, or throws the remedy. A warning is something that not every turn needs. */
type Check = [name: string, run: (signal: AbortSignal) => Promise<string | { warning: string }>];

/** Tries everything that a turn needs, in real sandboxes, without writing a record. */
export async function diagnose(patient: Patient, signal: AbortSignal): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [{ check: "config", ok: true, detail: patient.configFile ?? "valid" }];
  const run = async (checks: Check[]): Promise<Diagnosis[]> =>
    await Promise.all(checks.map((check) => judge(check, signal)));
  const [machine, [runner]] = await Promise.all([
    run(checksFor(patient)),
    run([["runner", (signal) => inspectRunner(patient, signal)]]),
  ]);
  found.push(...machine, runner);
  // Each of the later trials would only repeat an earlier one's failure.
  const sandboxes = runner.ok ? await run(sandboxChecks(patient)) : [];
  found.push(...sandboxes);
  if (runner.ok && sandboxes.every(({ ok }) => ok)) {
    const failed = (name: string): boolean =>
      machine.some(({ check, ok }) => !ok && check === `profile ${name}`);
    found.push(...await run(trials(patient, failed)));
  }
  const { status } = patient;
  return [
    ...found,
    ...await run([[
      "daemon",
      async () =>
        status
          ? judgeDaemon(await status())
          : "not running, so these checks used this shell's environment",
    ]]),
  ];
}

async function judge([check, run]: Check, signal: AbortSignal): Promise<Diagnosis> {
  const limit = AbortSignal.timeout(CHECK_TIMEOUT_MS);
  try {
    const found = await run(AbortSignal.any([signal, limit]));
    return typeof found === "string"
      ? { check, ok: true, detail: found }
      : { check, ok: true, warning: true, detail: found.warning };
  } catch (error) {
    signal.throwIfAborted();
    const silence = `it had no answer in ${CHECK_TIMEOUT_MS / 1000} s; check the network`;
    return {
      check,
      ok: false,
      detail: limit.aborted ? silence : messageOf(error).replace("; run `radiald doctor`", ""),
    };
  }
}

function checksFor({ config, workspace, env, profile }: Patient): Check[] {
  const { run: settings } = config;
  return [
    ...Object.keys(config.profiles).map((name): Check => [`profile ${name}`, async (signal) => {
      const { actor, harness, program } = await profile(name);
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
      const pushes = Object.values(config.profiles)
        .some((profile) => typesIn(profile, entry.space).includes("implementation"));
      const found = await proveRepository(
        entry.url,
        { settings, env, pushes, sign: entry.sign },
        signal,
      );
      const space = { uri: entry.space, private: workspace.isPrivate(entry.space) };
      await checkConsent({ ...entry, space }, env, signal);
      return found;
    }]),
    ["clock", async (signal) => {
      const { fault } = await judgeClock(hostsOf(config, workspace), signal);
      if (fault) throw new RadialError(fault);
      return "no PDS disagrees with it";
    }],
  ];
}

async function placeIn(patient: Patient, image: string, signal: AbortSignal): Promise<Place> {
  return { runner: await patient.runner(), image, dataDir: patient.workspace.directory, signal };
}

function sandboxChecks(patient: Patient): Check[] {
  return allImages(patient.config.run).map((image) => [
    "sandbox",
    async (signal) => proveSandbox(await placeIn(patient, image, signal)),
  ]);
}

function trials(patient: Patient, failed: (profile: string) => boolean): Check[] {
  const { profiles, run } = patient.config;
  const place = (signal: AbortSignal): Promise<Place> => placeIn(patient, imageFor(run), signal);
  return [
    ...Object.keys(profiles).filter((name) => !failed(name)).map((name): Check => [
      `model ${name}`,
      async (signal) =>
        proveModel(
          await place(signal),
          (await patient.profile(name)).program,
          await patient.environments(),
        ),
    ]),
    ["packages", async (signal) => {
      if (run.network === "none") return 'run.network is "none", so none can be installed';
      const reply = await fetchFromSandbox(await place(signal), PUBLIC_REGISTRY);
      if ("status" in reply && reply.status !== 403) return "a sandbox reached npm's registry";
      const cause = "fault" in reply ? reply.fault : `status ${reply.status}`;
      return { warning: `a sandbox cannot reach npm's registry (${cause})` };
    }],
    ...run.registries.map(({ url, tokenEnv, project }): Check => ["registry", async (signal) => {
      const probe = url.replace(/\/?$/, `/${ABSENT_PACKAGE}`);
      const reply = await fetchFromSandbox(await place(signal), probe, project);
      if ("fault" in reply) throw new RadialError(`a sandbox cannot read ${url} (${reply.fault})`);
      if (![401, 403].includes(reply.status)) return `${url} answered a read with ${tokenEnv}`;
      throw new RadialError(`${url} refused ${tokenEnv} (${reply.status}); renew the token`);
    }]),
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
  return `pid ${pid} ran these checks` +
    (held > 0 ? `, and is not taking ${plural(held, "request")}; see \`radiald status\`` : "");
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

async function inspectRunner(patient: Patient, signal: AbortSignal): Promise<string> {
  const runner = await patient.runner();
  const images = allImages(patient.config.run);
  const found = await Promise.all(images.map((image) => runner.inspect(image, signal)));
  return [...new Set(found.flat())].join("; ");
}
