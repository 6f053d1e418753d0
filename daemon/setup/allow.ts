import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import process from "node:process";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice } from "../../core/command/output.ts";
import { canPrompt, confirm } from "../../core/command/prompt.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { spaceNamed } from "../../core/names.ts";
import { ConfigFile, configPath } from "../config/file.ts";
import { typesIn } from "../config/schema.ts";
import {
  allowRepository,
  type AllowRequest,
  ConsentError,
  ensureForgeLogin,
  findAllowed,
  pushObstacle,
} from "../forge/allow.ts";
import { forgeToAdd } from "../forge/registry.ts";
import type { AllowedRepository } from "../forge/settings.ts";
import { commandWorkspace } from "./workspace.ts";

export interface AllowOptions {
  space?: string;
  publish?: boolean;
  workflows?: boolean;
  sign?: boolean;
  signingKey?: string;
  devcontainer?: boolean;
  copy?: string[];
  config?: string;
}

export async function allow(url: string, options: AllowOptions): Promise<AllowedRepository> {
  const file = await ConfigFile.open(configPath(options.config));
  const workspace = commandWorkspace();
  const configured = [...file.config.run.spaces, ...file.config.run.privateSpaces];
  if (options.space === undefined && configured.length !== 1) {
    throw new UsageError(`${file.path} has ${configured.length} spaces; name one with --space`);
  }
  const uri = await spaceNamed(workspace, options.space ?? configured[0]);
  if (!configured.includes(uri)) {
    throw new UsageError(`${file.path} lacks ${uri}; add it with \`radiald init --space\``);
  }
  const space = { uri, private: workspace.isPrivate(uri) };
  const wanted = { ...options, space, url };
  const { entry, fault } = await addRepository(file, wanted, interruptSignal());
  await file.save();
  if (fault) throw fault;
  return entry;
}

/**
 * Checks the operator's access, asks for consent where it is needed, and edits `run.repos`. `fault`
 * is for the caller to throw once it has saved, since a bad token must not keep a consent in force.
 */
export async function addRepository(
  file: ConfigFile,
  wanted:
    & Omit<AllowRequest, "cwd">
    & Pick<AllowOptions, "devcontainer" | "copy" | "sign" | "signingKey">,
  signal: AbortSignal,
): Promise<{ entry: AllowedRepository; fault?: RadialError }> {
  const repository = parseGitUrl(wanted.url, process.cwd());
  const forge = forgeToAdd(repository, file.config.run.forges, process.env);
  if (forge) file.set(["run", "forges", forge.host], forge.entry);
  const { run: settings } = file.config;
  const operator = { settings, env: process.env, interactive: canPrompt() };
  const request = { ...wanted, cwd: process.cwd() };
  const login = await ensureForgeLogin(request.url, operator, signal);
  if (login) notice(login);
  const allowed = await allowRepository(request, operator, signal).catch(async (error) => {
    const risk = `${request.url} is not public, but anyone can read what turns write about it ` +
      "in a public space, and the whole of each file that they change";
    const question = `${risk}. Allow it?`;
    if (!(error instanceof ConsentError)) throw error;
    if (!canPrompt() || !await confirm(question)) {
      throw new RadialError(`${risk}; --publish consents`);
    }
    return allowRepository({ ...request, publish: true }, operator, signal);
  });
  const known = findAllowed(settings.repos, allowed.space, allowed.url);
  const sign = wanted.signingKey ? resolve(wanted.signingKey) : wanted.sign ?? known?.sign;
  const obstacle = await pushObstacle(allowed.url, { ...operator, sign }, signal);
  if (known?.workflows && !allowed.workflows) {
    notice("Turns may no longer change its CI workflows; --workflows would keep that.");
  }
  const devcontainer = wanted.devcontainer ?? known?.devcontainer;
  const copy = wanted.copy?.filter(Boolean).map((path) => copied(path, allowed.url)) ?? known?.copy;
  const entry = {
    ...allowed,
    ...sign && { sign },
    ...devcontainer !== undefined && { devcontainer },
    ...copy && { copy },
  };
  file.set(["run", "repos", known ? settings.repos.indexOf(known) : settings.repos.length], entry);
  if (!obstacle) return { entry };
  const said = `${entry.url} is allowed for reading, but takes no implementations: ${obstacle}`;
  const pushes = Object.values(file.config.profiles)
    .some((profile) => typesIn(profile, entry.space).includes("implementation"));
  if (pushes) return { entry, fault: new RadialError(said) };
  notice(said);
  return { entry };
}

/** A local repository's file is its own. Another's is taken from where the operator stands. */
function copied(path: string, url: string): NonNullable<AllowedRepository["copy"]>[number] {
  const from = resolve(isAbsolute(url) ? url : process.cwd(), path);
  if (statSync(from, { throwIfNoEntry: false })?.isFile()) {
    return isAbsolute(url) ? path : { from, to: path };
  }
  throw new RadialError(`there is no file ${from} to copy; give its path within the repository`);
}
