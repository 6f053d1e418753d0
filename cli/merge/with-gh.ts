// A GitHub pull request is merged by GitHub, so that its rules for the branch apply.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { RadialError } from "../../core/errors.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { conflict, type Landing, unreviewed, type Work } from "./landing.ts";

const GH_TIMEOUT_MS = 120_000;

interface Pull {
  merged: boolean;
  mergeable: boolean | null;
  merge_commit_sha: string;
  head: { sha: string };
  base: { ref: string };
}

async function gh(...args: string[]): Promise<string> {
  return (await promisify(execFile)("gh", args, { timeout: GH_TIMEOUT_MS })).stdout;
}

/** Nothing unless the work has a pull request on its own repository, and `gh` is logged in there. */
export async function githubLanding(work: Work): Promise<Landing | undefined> {
  const { repository: { host, path, identity }, pr = "", commit, method } = work;
  const [, page, number] = /^https?:\/\/(.+)\/pull\/(\d+)$/.exec(pr) ?? [];
  if (page?.toLowerCase() !== identity) return undefined;
  if (!await gh("auth", "token", "--hostname", host).catch(() => "")) {
    // GitHub sees a pushed merge commit for what it is, but not a rewritten one.
    if (method === "merge") return undefined;
    throw new RadialError(
      `a ${method} on ${host} takes your own login to gh; run \`gh auth login --hostname ${host}\``,
    );
  }
  const api = async <Reply>(verb: string, route: string, ...fields: string[]): Promise<Reply> => {
    const args = ["--hostname", host, "--method", verb, `repos/${path}/${route}`];
    const reply = await gh("api", ...args, ...fields.flatMap((field) => ["--raw-field", field]))
      .catch((error) => {
        throw new RadialError(`${host} refused: ${safeLine(error.stderr || error.message).trim()}`);
      });
    return JSON.parse(reply || "null");
  };
  return {
    async merge(): ReturnType<Landing["merge"]> {
      const pull = await api<Pull>("GET", `pulls/${number}`);
      const into = pull.base.ref;
      if (pull.head.sha !== commit) {
        throw new RadialError(
          `${pr} has moved on from the reviewed commit to ${pull.head.sha}; review that first`,
        );
      }
      if (pull.merged) return { into, commit: pull.merge_commit_sha };
      if (pull.mergeable === false) throw conflict(work, into);
      if (work.baseCommit) {
        const range = `${encodeURIComponent(into)}...${work.baseCommit}`;
        const { ahead_by } = await api<{ ahead_by: number }>("GET", `compare/${range}?per_page=1`);
        if (ahead_by > 0) throw unreviewed(work, into);
      }
      const fields = [`sha=${commit}`, `merge_method=${method}`];
      const { sha } = await api<{ sha: string }>("PUT", `pulls/${number}/merge`, ...fields);
      return { into, commit: sha };
    },
    async deleteBranch(): Promise<void> {
      const ref = `heads/${work.branch!.split("/").map(encodeURIComponent).join("/")}`;
      type Found = { ref: string; object: { sha: string } }[];
      const found = (await api<Found>("GET", `git/matching-refs/${ref}`))
        .find((each) => each.ref === `refs/heads/${work.branch}`);
      if (!found) return;
      if (found.object.sha !== commit) throw new RadialError("it has commits that were not merged");
      await api("DELETE", `git/refs/${ref}`);
    },
  };
}
