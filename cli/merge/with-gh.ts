// GitHub, through the person's own gh.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { RadialError } from "../../core/errors.ts";
import { safeLine } from "../../core/text/terminal.ts";
import type { Landing, Work } from "./landing.ts";
import { type PullAccess, pullLanding } from "./with-pull.ts";

const GH_TIMEOUT_MS = 120_000;

interface Pull {
  state: "open" | "closed";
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
  const ref = `heads/${work.branch?.split("/").map(encodeURIComponent).join("/")}`;
  return pullLanding(work, {
    async read(): ReturnType<PullAccess["read"]> {
      const pull = await api<Pull>("GET", `pulls/${number}`);
      return {
        state: pull.merged ? "merged" : pull.state,
        commit: pull.head.sha,
        base: pull.base.ref,
        mergeable: pull.mergeable ?? undefined,
        landed: pull.merge_commit_sha,
      };
    },
    async contains(base, wanted): Promise<boolean> {
      const range = `${encodeURIComponent(base)}...${wanted}`;
      return (await api<{ ahead_by: number }>("GET", `compare/${range}?per_page=1`)).ahead_by === 0;
    },
    async merge(): Promise<string> {
      const fields = [`sha=${commit}`, `merge_method=${method}`];
      return (await api<{ sha: string }>("PUT", `pulls/${number}/merge`, ...fields)).sha;
    },
    branchHead: async () =>
      (await api<{ ref: string; object: { sha: string } }[]>("GET", `git/matching-refs/${ref}`))
        .find((each) => each.ref === `refs/heads/${work.branch}`)?.object.sha,
    deleteBranch: () => api("DELETE", `git/refs/${ref}`),
  });
}
