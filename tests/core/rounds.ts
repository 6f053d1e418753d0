// What an agent and its daemon write in the course of a round, for tests of the fold.
import { ask } from "../../core/actions/allowance.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChecks } from "../../core/actions/observation.ts";
import { pin } from "../../core/records/uri.ts";
import { did, startTeam } from "./team.ts";

export const CHECK = { name: "test", command: "sh check.sh" };

export async function startRounds(project = {}) {
  const team = await startTeam({ checks: [CHECK], ...project });
  const { index } = team;
  const bot = team.as("bot");
  let commits = 0;
  const view = ({ uri }) => index.artifact(uri);
  return Object.assign(team, {
    view,
    said: (name) => index.inbox(did(name)).map(({ summary }) => summary),
    deliver: (request, more = {}) =>
      postArtifact(bot, {
        ...{ request: pin(request), title: "Work", body: "Done.", saw: [] },
        ...{ branch: "radial/impl-abcdefgh", baseCommit: "0".repeat(40) },
        commit: String(++commits).padStart(40, "a"),
        ...more,
      }),
    check: (artifact, exitCode, more = {}) =>
      recordChecks(bot, {
        artifact,
        commit: view(artifact).commit,
        results: [{ ...CHECK, exitCode, durationMs: 1, output: "", ...more }],
      }),
    /** Asks for the turn that a version is due, and returns that request. */
    mend: (artifact) => ask(bot, view(artifact).due),
  });
}
