import { UnavailableError } from "../../../../core/errors.ts";
import { ApiError } from "../../../../core/forge/api.ts";
import { isGitHubCloud } from "../../../../core/forge/github.ts";
import { comesFrom, type GitHubRepository, type Pull, sameName } from "../pulls.ts";
import { MAY_READ, MAY_WRITE, type Need, RefusedCall } from "./permit.ts";

const NODE_QUERY = `query RadialNode($id: ID!) { node(id: $id) {
  ... on Issue { repository { nameWithOwner } }
  ... on PullRequest { repository { nameWithOwner } headRefName isCrossRepository }
} }`;

/** What a turn that may write has to itself. */
export interface OwnWork {
  branch: string;
  base: string;
  holds(): boolean;
}

interface Node {
  repository?: { nameWithOwner: string };
  headRefName?: string;
  isCrossRepository?: boolean;
}

/** Asks GitHub whether a need is met, and throws a `RefusedCall` if not. An id is never trusted. */
export async function checkNeed(
  need: Need,
  repository: GitHubRepository,
  own: OwnWork | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { api, path } = repository;
  const read = <T>(path: string, anonymous = false): Promise<T | undefined> =>
    api.json<T>({ path, anonymous, redirect: "manual", signal }).catch((error) => {
      if (error instanceof ApiError && error.status !== 401) return undefined;
      throw error;
    });
  const node = async (id: string): Promise<Node> => {
    const body = { query: NODE_QUERY, variables: { id } };
    const call = { method: "POST", path: "/graphql", body, signal };
    const { data } = await api.json<{ data?: { node: Node | null } | null }>(call);
    // GraphQL reports a rate limit or a timeout with status 200, and a missing node as null.
    if (!data) {
      throw new UnavailableError(`${api.login.host} did not answer the query; try again later`);
    }
    return data.node ?? {};
  };
  const readable = async (name = ""): Promise<boolean> => {
    if (sameName(name, path)) return true;
    if (!/^[\w-][\w.-]*\/(?!\.\.?$)[\w.-]+$/.test(name)) return false;
    // What an Enterprise Server calls public may be so only to those who can sign in.
    const anonymous = !isGitHubCloud(api.login.host);
    const found = await read<{ private: boolean; visibility?: string }>(
      `/repos/${name}`,
      anonymous,
    );
    return found?.private === false && found.visibility !== "internal";
  };
  const demand = (met: boolean, refusal: string): void => {
    if (!met) throw new RefusedCall(refusal);
  };

  // A private repository and a missing one get the same words.
  if (need.kind === "readable") {
    return demand(await readable(need.repository), `that repository is not public: ${MAY_READ}`);
  }
  if (need.kind === "readableNode") {
    const name = (await node(need.id)).repository?.nameWithOwner;
    return demand(await readable(name), `that node is out of reach: ${MAY_READ}`);
  }
  if (own === undefined) throw new RefusedCall("this turn only reads");
  switch (need.kind) {
    case "head": {
      const [, owner = path.split("/")[0], branch] = /^(?:([^:]*):)?(.*)$/s.exec(need.branch)!;
      const met = branch === own.branch && sameName(owner, path.split("/")[0]);
      return demand(met, `the pull request must come from ${own.branch}`);
    }
    case "base":
      return demand(need.branch === own.base, `the pull request must go into ${own.base}`);
    case "ownRepository": {
      const met = need.id === undefined
        ? sameName(need.repository, path)
        : need.id === (await read<{ node_id: string }>(`/repos/${path}`))?.node_id;
      return demand(met, `that is not ${path}: ${MAY_WRITE}`);
    }
    case "ownPull": {
      const refusal = `that is not the pull request from ${own.branch}: ${MAY_WRITE}`;
      if (typeof need.id === "number") {
        const pull = await read<Pull>(`/repos/${path}/pulls/${need.id}`);
        return demand(pull !== undefined && comesFrom(pull, repository, own.branch), refusal);
      }
      const pull = await node(need.id);
      const here = sameName(pull.repository?.nameWithOwner, path) && !pull.isCrossRepository;
      return demand(here && pull.headRefName === own.branch, refusal);
    }
  }
}
