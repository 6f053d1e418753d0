// Everything is checked before anything is stored: the login comes last but for the two writes.
import process from "node:process";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult } from "../../core/command/output.ts";
import { ask, askSecret, canPrompt, choose, confirm } from "../../core/command/prompt.ts";
import { ControlClient } from "../../core/control/client.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { SpaceView } from "../../core/fold/views.ts";
import type { Profile } from "../../core/identity/profiles.ts";
import { heldSpaces, spaceNamed } from "../../core/names.ts";
import { login } from "../../core/pds/login.ts";
import { writePublic } from "../../core/pds/write.ts";
import { readStdin } from "../../core/text/input.ts";
import type { Workspace } from "../../core/workspace.ts";
import { agentRecord } from "../config/agent.ts";
import { ConfigFile, configPath } from "../config/file.ts";
import { DEFAULT_TYPES } from "../config/schema.ts";
import { checkHarnessName, detectHarness, HARNESSES } from "../harness/registry.ts";
import { openProfile } from "../profiles.ts";
import { addRepository } from "./allow.ts";
import { commandWorkspace, readSpace } from "./workspace.ts";

const DEFAULT_PROFILE = "agent";

export interface InitOptions {
  profile?: string;
  identifier?: string;
  passwordStdin?: boolean;
  pds?: string;
  harness?: string;
  model?: string;
  types?: string;
  space?: string;
  repo?: string[];
  publish?: boolean;
  config?: string;
}

export async function init(options: InitOptions): Promise<void> {
  const signal = interruptSignal();
  const file = await ConfigFile.open(configPath(options.config), { create: true });
  const workspace = commandWorkspace();
  const usual = Object.keys(file.config.profiles)[0] ?? DEFAULT_PROFILE;
  const name = options.profile?.trim() ?? (canPrompt() ? await ask("Agent's name", usual) : usual);
  await setProfile(file, name, options);
  const profile = file.config.profiles[name];
  const signIn = await prepareSignIn(workspace, profile.identity ?? name, options);
  const { space, fault } = await addSpace(file, workspace, options, signal);
  const identity = await signIn(signal);

  const { spaces } = file.config.run;
  if (identity.kind === "session" && spaces.length > 0) {
    const actor = workspace.profiles.actor(identity.name);
    await writePublic(workspace, actor, [agentRecord(name, profile, spaces)], signal);
  }
  await file.save();

  const { did } = identity;
  await openProfile(name, file.config, workspace, { env: process.env })
    .catch((error) => notice(`Before the daemon can start: ${messageOf(error)}`));
  if (space && !space.members.some((member) => member.did === did && member.kind === "agent")) {
    notice(
      `Ask an admin of ${space.name} to run: radial member add --space ${space.uri} ` +
        `--actor ${did} --kind agent --role member`,
    );
  }
  notice(
    await new ControlClient(workspace.directory).running()
      ? "A daemon is running. `radiald status` says whether it needs a restart for this."
      : "Next: `radiald image build`, then `radiald run`. `radiald doctor` checks the set-up.",
  );
  if (fault) throw fault;
  printResult({ config: file.path, profile: name, did, space: space?.uri }, () => file.path);
}

async function setProfile(file: ConfigFile, name: string, options: InitOptions): Promise<void> {
  const known = Object.hasOwn(file.config.profiles, name) ? file.config.profiles[name] : undefined;
  const likely = known?.harness ?? detectHarness(process.env)?.harness ?? "claude";
  const choices = [...new Set([likely, ...Object.keys(HARNESSES)])]
    // That one needs more settings than are asked for here.
    .filter((name) => name !== "acp");
  const harness = checkHarnessName(
    options.harness ?? (canPrompt() && !known ? await choose("Harness", choices) : likely),
  );
  const model = options.model ??
    (canPrompt() && !known ? await ask("Model (Enter for the harness's default)", "") : "");
  const types = options.types?.split(",").map((type) => type.trim().toLowerCase()).filter(Boolean);
  if (types?.length === 0) throw new UsageError("--types is empty; give such as plan,review");

  if (!known) file.set(["profiles", name], { harness, artifactTypes: DEFAULT_TYPES });
  file.set(["profiles", name, "harness"], harness);
  if (model) file.set(["profiles", name, "model"], model);
  if (types) file.set(["profiles", name, "artifactTypes"], [...new Set(types)]);
}

/** Gathers what a login needs, unless the identity is already here. */
async function prepareSignIn(
  workspace: Workspace,
  profile: string,
  options: InitOptions,
): Promise<(signal: AbortSignal) => Promise<Profile>> {
  const held = workspace.profiles.find(profile);
  // A sign-in through a browser ends after two weeks, which would stop the daemon.
  const lasting = held && !(held.kind === "session" && held.oauth);
  if (lasting && options.identifier === undefined) return () => Promise.resolve(held);
  if (!canPrompt() && !(options.identifier && options.passwordStdin)) {
    throw new UsageError(
      `${profile} is not signed in with an app password; give the agent's --identifier, and its app password with ` +
        "--password-stdin",
    );
  }
  const identifier = options.identifier ?? await ask("Handle of the agent's own account");
  const password = options.passwordStdin
    ? (await readStdin()).trim()
    : await askSecret("Its app password");
  return (signal) => login(workspace, { profile, identifier, password, pds: options.pds, signal });
}

async function addSpace(
  file: ConfigFile,
  workspace: Workspace,
  options: InitOptions,
  signal: AbortSignal,
): Promise<{ space?: SpaceView; fault?: Error }> {
  const { run } = file.config;
  const configured = [...run.spaces, ...run.privateSpaces];
  const known = configured.length > 0
    ? configured
    : (await heldSpaces(workspace)).map((s) => s.uri);
  const only = known.length === 1 ? known[0] : undefined;
  const text = options.space ?? (canPrompt() ? await ask("Space (URI or name)", only) : only);
  if (text === undefined && configured.length > 0 && !options.repo) return {};
  if (text === undefined) throw new UsageError("say which space to work in with --space");

  const space = await readSpace(workspace, await spaceNamed(workspace, text), signal);
  const key = workspace.isPrivate(space.uri) ? "privateSpaces" : "spaces";
  if (!run[key].includes(space.uri)) file.set(["run", key, run[key].length], space.uri);
  let fault: Error | undefined;
  for (const url of options.repo ?? await askForRepositories(space)) {
    const added = await addRepository(file, { space, url, publish: options.publish }, signal);
    if (fault && added.fault) notice(added.fault.message);
    fault ??= added.fault;
  }
  return { space, fault };
}

async function askForRepositories({ projects }: SpaceView): Promise<string[]> {
  const urls: string[] = [];
  for (const { name, gitUrl } of canPrompt() ? projects : []) {
    if (await confirm(`Let turns use your access to ${gitUrl} (project ${name})?`)) {
      urls.push(gitUrl);
    }
  }
  return urls;
}
