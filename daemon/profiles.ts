import { RadialError } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { Config } from "./config/schema.ts";
import type { Profile } from "./dispatch/context.ts";
import type { Environment } from "./harness/access.ts";
import { openHarness } from "./harness/registry.ts";

export interface ProfileOptions {
  env: Environment;
  /** In place of the registry's, for a program that brings its own harness. */
  openHarness?: typeof openHarness;
}

/** Throws the remedy if the profile has no identity here, or its harness no credential. */
export async function openProfile(
  name: string,
  config: Config,
  home: Home,
  options: ProfileOptions,
): Promise<Profile> {
  const profile = config.profiles[name];
  const { harness, model, skills, mcpServers, acp, identity = name } = profile;
  if (!home.profiles.find(identity)) {
    throw new RadialError(
      `profile ${name} has no identity in ${home.directory}; run \`radiald init --profile ${identity}\``,
    );
  }
  const program = await (options.openHarness ?? openHarness)({
    profile: name,
    harness,
    model,
    skills,
    mcpServers,
    acp,
    settings: config.run,
    env: options.env,
    dataDir: home.directory,
  });
  return { ...profile, name, actor: home.profiles.actor(identity), program };
}

/** The PDSes that the configured profiles' accounts are on. */
export function hostsOf({ profiles }: Config, home: Home): string[] {
  return Object.entries(profiles).flatMap(([name, { identity = name }]) => {
    const stored = home.profiles.find(identity);
    return stored?.kind === "session" ? [stored.pds] : [];
  });
}
