// A team whose project is a real repository, and whose agent publishes diffs as a daemon does.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as CID from "@atcute/cid";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChange } from "../../core/actions/change.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { createRepository, git } from "../../rig/git.ts";
import { writeFiles } from "../../rig/temp.ts";
import { startTeam } from "../core/team.ts";
import { operator, signal } from "../forge/setup.ts";

export const BRANCH = "radial/impl-1";

export const numbers = (count, edit = {}) =>
  Array.from({ length: count }, (_, at) => edit[at + 1] ?? `line ${at + 1}`).join("\n") + "\n";

export async function startReview(files, project = (_repo) => ({})) {
  const repo = await createRepository(files);
  const team = await startTeam({ gitUrl: repo.path, ...project(repo) });
  const side = operator([repo.path]);
  const { code } = await side.open();
  const blobs = new Map();
  const bus = Object.assign(team.as("bot").bus, {
    putBlob(_actor, bytes, mimeType) {
      const $link = CID.toString(CID.createSync(CID.CODEC_RAW, bytes));
      blobs.set($link, bytes);
      return Promise.resolve({ $type: "blob", ref: { $link }, mimeType, size: bytes.length });
    },
    getBlob: (_did, cid) => Promise.resolve(blobs.get(cid)),
  });
  const as = (name) => ({
    ...team.as(name),
    index: team.index,
    isPrivate: true,
    openBus: () => bus,
  });
  const run = (...args) => git(repo.workDir, ...args);
  return {
    ...team,
    ...{ repo, code, side, as, git: run },
    /** Commits `changes`, in which null deletes, and hands that in: as new work, or after `prev`. */
    async deliver(changes, { prev, rebase, withheld = false, prepare, ...fields } = {}) {
      await run("fetch", "origin");
      await run("checkout", "-B", BRANCH, prev?.commit ?? "origin/main");
      if (rebase) await run("rebase", "origin/main");
      for (const [path, text] of Object.entries(changes)) {
        if (text === null) rmSync(join(repo.workDir, path), { force: true });
        else writeFiles(repo.workDir, { [path]: text });
      }
      await prepare?.(repo.workDir);
      await run("add", "--all");
      await run("commit", "--allow-empty", "--message", "Work");
      await run("push", "--force", "origin", BRANCH);
      const request = prev
        ? await reviseArtifact(as("ann"), { artifact: prev })
        : await createRequest(as("ann"), { type: "implementation", target: team.goal });
      const { uri } = await postArtifact(as("bot"), {
        ...{ request, title: "The work", body: "Done.", branch: BRANCH, base: "main", ...fields },
        commit: await run("rev-parse", "HEAD"),
        baseCommit: await run("merge-base", "HEAD", "origin/main"),
      });
      const [artifact, ...earlier] = team.index.unit(uri).versions.toReversed();
      const change = await code.change(artifact, earlier, signal);
      await recordChange(as("bot"), { artifact, ...change, withheld });
      return team.index.artifact(uri);
    },
    async [Symbol.asyncDispose]() {
      await side[Symbol.asyncDispose]();
      team[Symbol.dispose]();
    },
  };
}
