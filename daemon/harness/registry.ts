import { RadialError } from "../../core/errors.ts";
import { type Environment, type HarnessOptions, isSet, resolveAccess } from "./access.ts";
import { acp } from "./acp/acp.ts";
import { gemini } from "./acp/gemini.ts";
import { opencode } from "./acp/opencode.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import type { Harness } from "./harness.ts";
import { pi } from "./pi.ts";
import type { Program } from "./program.ts";
import { beginRun } from "./run.ts";
import { readSkills, resolveServers } from "./setup/profile.ts";
import { HARNESS_SOURCES } from "./sources.ts";

export type HarnessName = "claude" | "codex" | "pi" | "opencode" | "gemini" | "acp";

export interface HarnessKind {
  program: Program;
  /** The variables that it can authenticate with. */
  credentials: string[];
}

function kindOf(program: Program): HarnessKind {
  return { program, credentials: program.credentials().map(({ variable }) => variable) };
}

export const HARNESSES: Record<HarnessName, HarnessKind> = {
  claude: kindOf(claude),
  codex: kindOf(codex),
  pi: kindOf(pi),
  opencode: kindOf(opencode),
  gemini: kindOf(gemini),
  // Each profile makes its own, from its settings.
  acp: kindOf(acp({ command: [], env: {} })),
};

export function checkHarnessName(input: string): HarnessName {
  const name = input.trim().toLowerCase();
  if (Object.hasOwn(HARNESSES, name)) return name as HarnessName;
  throw new RadialError(
    `there is no harness ${JSON.stringify(input)}; use one of ${Object.keys(HARNESSES).join(", ")}`,
  );
}

/** The first harness for which the environment has a credential. */
export function detectHarness(
  env: Environment,
): { harness: HarnessName; credential: string } | undefined {
  for (const [harness, { credentials }] of Object.entries(HARNESSES)) {
    const credential = credentials.find((name) => isSet(env, name));
    if (credential) return { harness: harness as HarnessName, credential };
  }
}

function checkAgent({ profile, harness, acp }: HarnessOptions): HarnessOptions["acp"] {
  if ((harness === "acp") === (acp !== undefined)) return acp;
  throw new RadialError(
    acp
      ? `profiles.${profile}.acp is for the acp harness, not ${harness}; remove one of them`
      : `the acp harness needs profiles.${profile}.acp in radial.json, with the agent's command; ` +
        "add that, or use the harness opencode or gemini",
  );
}

/** Throws if the harness is unknown, or has no credential that the settings let it use. */
export async function openHarness(profile: HarnessOptions): Promise<Harness> {
  const name = checkHarnessName(profile.harness);
  const options = { ...profile, harness: name };
  const agent = checkAgent(options);
  const program = agent ? acp(agent) : HARNESSES[name].program;
  const access = await resolveAccess(program, options);
  const servers = resolveServers(options);
  await readSkills(options);
  return {
    name,
    source: agent ? { command: agent.command[0], npm: agent.package } : HARNESS_SOURCES[name],
    efforts: program.efforts,
    credentials: access.names,
    waits: program.waits && options.settings.credentials !== "forward",
    begin: (site, budget, turn = {}) =>
      beginRun({ program, access, servers, options }, site, budget, turn),
  };
}
