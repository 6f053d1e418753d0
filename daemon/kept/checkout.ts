import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { RadialError } from "../../core/errors.ts";
import { runGit, tryGit } from "../../core/git/run.ts";
import { namesIn } from "../../core/stored.ts";
import { isolated, restrained, withConfig } from "../git/environment.ts";
import type { KeptTurn } from "./store.ts";
import { type Git, unpack } from "./unpack.ts";

/** Inside `.git`, where no file of the agent's can stand in its way. */
const NOTES = join(".git", "radial-notes");

export interface CheckedOut {
  directory: string;
  /** Where the agent's drafts are, if it left any. */
  notes?: string;
  /** Absent for a turn that could not write to the repository. */
  status?: string;
}

/**
 * Makes a new repository with a turn's work in it. Only commits and files come from the bundle,
 * never a hook or a setting, so running git there afterwards runs nothing of the agent's.
 */
export async function checkOut(kept: KeptTurn, path: string): Promise<CheckedOut> {
  const directory = resolve(path);
  if (namesIn(directory).length > 0) {
    throw new RadialError(`${directory} exists and is not empty; name another directory`);
  }
  await mkdir(dirname(directory), { recursive: true });
  const scratch = await mkdtemp(`${directory}.partial-`);
  const cwd = join(scratch, "repo");
  const env = withConfig(isolated(), {
    "core.protectHFS": "true",
    "core.protectNTFS": "true",
    "transfer.fsckObjects": "true",
  });
  const git: Git = (args, more) =>
    runGit(args, { cwd, env: { ...env, GIT_ALLOW_PROTOCOL: "file", ...more } });
  try {
    if (kept.repository) {
      const { url, mirror } = kept.repository;
      const source = existsSync(mirror) ? mirror : url;
      await runGit(["clone", "--quiet", "--no-checkout", "--origin=origin", "--", source, cwd], {
        env: restrained(process.env),
      });
      await git(["remote", "set-url", "--", "origin", url]);
      for (const base of kept.bases ?? []) {
        const held = await git(["cat-file", "-e", base]).then(() => true, () => false);
        // Its branch was rewritten or deleted. If the work needs it, unpacking says so.
        if (!held) await tryGit(["fetch", "origin", base], { cwd, env: restrained(process.env) });
      }
      // The mirror's own HEAD may name no branch.
      await git(["read-tree", "--reset", "-u", "HEAD"]).catch(() => {});
    } else await runGit(["init", "--quiet", cwd], { env });
    const paths = { bundle: kept.bundles.work, folder: NOTES, spareIndex: join(scratch, "index") };
    const { folder: notes } = await unpack(git, paths);
    const status = kept.repository && await git(["status", "--short", "--branch"]);
    await rm(directory, { recursive: true, force: true });
    await rename(kept.repository ? cwd : join(cwd, NOTES), directory);
    if (!kept.repository) return { directory, notes: directory };
    return { directory, status, notes: notes ? join(directory, NOTES) : undefined };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
