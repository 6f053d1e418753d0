import coerce from "semver/functions/coerce.js";
import satisfies from "semver/functions/satisfies.js";
import { unavailable } from "../../core/environment/tools.ts";
import { RadialError } from "../../core/errors.ts";
import { describeRefusal } from "../../core/network/refusal.ts";
import { INSIDE } from "../runner/layout.ts";
import type { Runner } from "../runner/runner.ts";
import { runProjectCommand } from "./command.ts";
import { DOWNLOADS } from "./places.ts";
import type { Toolchain } from "./toolchain.ts";

const INSTALL_TIMEOUT_MS = 30 * 60_000;
const NOT_FOUND = 127;
/** How micromamba and npm say that the source answered, and has no such thing. */
const NO_SUCH_VERSION = /Could not solve for environment specs|code (ETARGET|E404)/;
const NO_ANSWER = /not loaded|Download error|Unable to retrieve repodata/;
const PROGRESS = /^\s*(Total download: .*|Transaction starting|Need to get .*|added \d+ pack.*)$/gm;

export interface Installed {
  version: string;
  bytes: number;
}

export interface Installation {
  runner: Runner;
  /** The turn image, which has the installers. */
  image: string;
  /** Where the runner is to keep the result. */
  to: string;
  progress(text: string): void;
}

/**
 * Installs one toolchain in a sandbox that sees no repository and no other toolchain. A package's
 * scripts can therefore alter only the folder that is named for that very package.
 */
export async function install(
  { key, tools, recipe, attempts, finish }: Toolchain,
  { runner, image, to, progress }: Installation,
  signal: AbortSignal,
): Promise<Installed> {
  const sandbox = await runner.acquire({ image, purpose: "install" }, signal);
  const env = {
    P: `${INSIDE.tools}/${key}`,
    MAMBA_ROOT_PREFIX: `${DOWNLOADS}/mamba`,
    MAMBA_ALWAYS_COPY: "true",
    npm_config_cache: `${DOWNLOADS}/npm`,
    npm_config_audit: "false",
  };
  const onOutput = (text: string): void =>
    text.matchAll(PROGRESS).forEach(([, line]) => progress(`${tools[0].name}: ${line}`));
  const run = (script: string) =>
    runProjectCommand(sandbox, {
      name: key,
      command: `set -eo pipefail\n${script}`,
      cwd: INSIDE.writable,
      env,
      timeoutMs: INSTALL_TIMEOUT_MS,
      onOutput,
    }, signal);
  const failure = ({ exitCode, output }: { exitCode: number; output: string }): RadialError => {
    const [refused] = sandbox.proxy.refused;
    const lines = output.trim().split("\n").map((line) => line.trim());
    const said = (lines.filter((line) => /error|critical|^E:/i.test(line)).at(0) ?? lines.at(-1))!;
    const remedy = exitCode === NOT_FOUND
      ? `${image} must be built from the turn image of this release`
      : "check that this machine reaches conda-forge, npm and Debian";
    return new RadialError(
      `${tools[0].name}, which ${tools[0].source} asks for, could not be installed` +
        (refused ? `. ${describeRefusal(refused)}` : ` (${said}); ${remedy}`),
    );
  };

  try {
    let result;
    for (const attempt of attempts) {
      result = await run(`rm -rf "$P"\n${attempt}`);
      if (result.exitCode === 0) break;
      if (!NO_SUCH_VERSION.test(result.output) || NO_ANSWER.test(result.output)) {
        throw failure(result);
      }
    }
    if (result!.exitCode !== 0) {
      const { output } = result!;
      const problem = output.slice(output.search(NO_SUCH_VERSION));
      const named = tools.filter(({ name }) => problem.includes(`─ ${name} `));
      const source = problem.startsWith("code") ? "npm" : "conda-forge";
      const cause = named.length > 1
        ? `has no build of for this ${named[0].name}`
        : "does not have";
      throw unavailable(named.at(-1) ?? tools[0], `which ${source} ${cause}`);
    }
    const finished = await run(`${finish}\ndu -sb "$P" | cut -f1`);
    if (finished.exitCode !== 0) throw failure(finished);
    const [version, bytes] = finished.output.trim().split("\n").slice(-2);
    // Debian has one version of each package, so there was none to ask for.
    const fits = (range: string): boolean => satisfies(coerce(version) ?? "", range);
    if ("debian" in recipe.from && !tools[0].ranges.some(fits)) {
      throw unavailable(tools[0], `of which Debian has only ${coerce(version)}`);
    }
    await sandbox.saveTools(key, to, signal);
    return { version: version.replace(/[^\w.+-]/g, "").slice(0, 40), bytes: Number(bytes) || 0 };
  } finally {
    await sandbox.destroy();
  }
}
