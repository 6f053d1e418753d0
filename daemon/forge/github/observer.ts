import type { Observation } from "../forge.ts";
import type { PullSource } from "../observer.ts";
import { readCi } from "./ci.ts";
import type { GitHubRepository, Pull } from "./pulls.ts";

export function pullSource(repository: GitHubRepository): PullSource {
  const { api, path } = repository;
  return {
    recent: (signal) =>
      api.poll(
        `/repos/${path}/pulls?state=all&sort=updated&direction=desc&per_page=100`,
        (pulls: Pull[]) => new Map(pulls.map((pull) => [pull.number, stateOf(pull)])),
        signal,
      ),
    state: (number, signal) => api.poll(`/repos/${path}/pulls/${number}`, stateOf, signal),
    ci: ({ commit }, signal) => readCi(repository, commit, signal),
  };
}

function stateOf(pull: Pull): Observation["state"] {
  return pull.merged_at ? "merged" : pull.state;
}
