// The two ways to change a checkout that a sandbox has. The daemon does it if the sandbox can only
// read it. Otherwise links, hooks and settings in it may be a setup's, so it is done from inside.
import { utimesSync } from "node:fs";
import { lchown, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { runGit } from "../../core/git/run.ts";
import { runScript } from "../environment/script.ts";
import type { LentTree } from "../git/advance.ts";
import { configFor, inTree, type Owner } from "../git/tree.ts";
import type { Workplace } from "./workplace.ts";

/** Git rereads every file that is as new as the index. Nothing has touched these since. */
const INDEX_AHEAD_S = 2;

/** With a git directory of its own, so that none of a setup's filters or hooks applies. */
const MOVE = `set -e
export GIT_DIR=.git/radial-move GIT_WORK_TREE=. GIT_INDEX_FILE=$PWD/.git/index
export GIT_OBJECT_DIRECTORY=$PWD/.git/objects GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
mkdir -p $GIT_DIR/refs; echo "$FROM" >$GIT_DIR/HEAD; echo "$CONFIG" >$GIT_DIR/config
touch -d '+${INDEX_AHEAD_S} seconds' .git/index
git -c core.attributesFile=/dev/null read-tree --reset -u "$FROM" "$TO"
rm -r $GIT_DIR`;

export interface Lending {
  workplace: Workplace;
  packs: string[];
  /** An image may have git only as a toolchain. */
  path: string;
  owner: Owner | undefined;
}

export function lentTree(lending: Lending, signal: AbortSignal): LentTree {
  const { packs, workplace: { checkout: { dir, commit }, writable } } = lending;
  return { dir, commit, packs, ...(writable ? inside : outside)(lending, signal) };
}

type Access = Pick<LentTree, "write" | "move">;

function inside({ workplace, path: PATH }: Lending, signal: AbortSignal): Access {
  const { sandbox, workdir: cwd, checkout: { commit: FROM } } = workplace;
  return {
    write: (files) =>
      sandbox.writeFiles(
        files.map(({ path, content }) => ({ path: `${cwd}/.git/${path}`, content, mode: 0o644 })),
        signal,
      ),
    async move(TO): Promise<void> {
      const env = { PATH, FROM, TO, CONFIG: configFor(FROM) };
      const { ok, complaint } = await runScript(sandbox, MOVE, { cwd, env }, signal);
      if (!ok) throw new RadialError(complaint);
    },
  };
}

function outside({ workplace, owner }: Lending, signal: AbortSignal): Access {
  const { sandbox, workdir, checkout: { commit: from } } = workplace;
  const root = sandbox.outside!(workdir);
  const handOver = async (paths: Iterable<string>): Promise<void> => {
    if (!owner) return;
    await Promise.all([...paths].map((path) => lchown(join(root, path), owner.uid, owner.gid)));
  };
  return {
    async write(files): Promise<void> {
      await Promise.all([
        ...files.map(({ path, content }) => writeFile(join(root, ".git", path), content)),
        // Fails if the sandbox has died.
        sandbox.writeFiles([], signal),
      ]);
      await handOver(files.map(({ path }) => `.git/${path}`));
    },
    async move(to, changes): Promise<void> {
      const later = Date.now() / 1000 + INDEX_AHEAD_S;
      // Git must have started before the caller sets to work on the commit's listing.
      utimesSync(join(root, ".git/index"), later, later);
      await runGit(["read-tree", "--reset", "-u", from, to], inTree(root, signal));
      // Not what was deleted: a link may have taken the place of its folder.
      const made = new Set(changes.filter(({ entry }) => entry).map(({ path }) => path));
      for (const path of made) made.add(posix.dirname(path));
      await handOver([...made, ".git/index"]);
    },
  };
}
