import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { promisify } from "node:util";
import type { Devcontainer } from "../../core/environment/devcontainer.ts";
import type { RepositoryFiles } from "../../core/environment/files.ts";
import { codeOf, RadialError } from "../../core/errors.ts";
import { type Environment, type GitOptions, runGit } from "../../core/git/run.ts";
import { hasImage } from "../image/build.ts";
import { removeTree } from "../remove-tree.ts";
import { findEngine } from "../runner/docker/engine.ts";
import { decidesInstall } from "./setup-key.ts";

const CLI = "@devcontainers/cli@0.93.0";
const BUILD_TIMEOUT_MS = 30 * 60_000;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
/** All of the daemon's environment that the builder gets. */
const PASSED =
  /^(PATH|HOME|DOCKER_(CONFIG|CERT_PATH|TLS_VERIFY)|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;
const PRIVILEGED_STEP = /--(network=["']?host|security=|device=)/i;

/** Follows the configuration, its folder and, for a Dockerfile, the manifests that it may copy. */
export function imageNameFor({ path, config }: Devcontainer, { entries }: RepositoryFiles): string {
  const hash = createHash("sha256").update(JSON.stringify([CLI, config]));
  const dockerfile = config.build && posix.join(posix.dirname(path), config.build.dockerfile);
  for (const [name, { id }] of entries) {
    const copied = dockerfile && (name === dockerfile || decidesInstall(name));
    if (copied || name.startsWith(".devcontainer/")) hash.update(`${name}\0${id}`);
  }
  return `radial-devcontainer:${hash.digest("hex").slice(0, 24)}`;
}

export interface DevcontainerBuild {
  devcontainer: Devcontainer;
  image: string;
  commit: string;
  git: GitOptions;
  env: Environment;
  onStart(): void;
}

/** Has the official CLI build the image, from a copy of the commit, unless the engine has it. */
export async function buildDevcontainer(
  { devcontainer: { path, config }, image, commit, git, env, onStart }: DevcontainerBuild,
  signal: AbortSignal,
): Promise<void> {
  const engine = await findEngine({ env, signal });
  if (await hasImage(engine.docker, image)) return;
  onStart();
  const scratch = await mkdtemp(join(tmpdir(), "radial-devcontainer-"));
  try {
    const folder = join(scratch, "repo");
    await mkdir(folder);
    // Links become plain files, so that no path in the copy leads to one of the host's.
    await runGit(["-c", "core.symlinks=false", "read-tree", "--reset", "-u", commit], {
      cwd: folder,
      env: { ...git.env, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, "index") },
      signal,
    });
    const file = join(folder, path);
    await writeFile(file, JSON.stringify(config));
    const dockerfile = config.build &&
      await readFile(join(dirname(file), config.build.dockerfile), "utf8").catch(() => {
        throw new RadialError(`there is no ${config.build!.dockerfile}`);
      });
    if (PRIVILEGED_STEP.test(dockerfile?.replace(/[\\`]\s*\n/g, "") ?? "")) {
      throw new RadialError("its Dockerfile asks for the host's network or for privileges");
    }
    const args = ["build", "--workspace-folder", folder, "--config", file, "--image-name", image];
    const passed = Object.entries(env).filter(([name]) => PASSED.test(name));
    const options = {
      cwd: scratch,
      env: { ...Object.fromEntries(passed), DOCKER_HOST: engine.host },
      timeout: BUILD_TIMEOUT_MS,
      maxBuffer: MAX_OUTPUT_BYTES,
      signal,
    };
    const run = promisify(execFile);
    await run("devcontainer", args, options).catch((error) => {
      if (codeOf(error) !== "ENOENT") throw error;
      return run("npx", ["--yes", CLI, ...args], options);
    }).catch((error) => {
      signal.throwIfAborted();
      throw new RadialError(
        codeOf(error) === "ENOENT"
          ? "neither `devcontainer` nor `npx` is installed"
          : `the build failed: ${reasonIn(`${error.stderr}`)}`,
      );
    });
  } finally {
    await removeTree(scratch);
  }
}

/** The CLI ends with its own stack trace, below what Docker said, and npx may add notices. */
function reasonIn(stderr: string): string {
  const lines = stderr.split("\n").map((line) => line.replace(/^\[\S+Z\]/, "").trim())
    .filter((line) => line && !/^at |^Error: Command failed|^npm (notice|warn)/.test(line));
  return (lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1) ?? "it ran out of time")
    .slice(0, 300);
}
