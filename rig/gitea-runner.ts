// Stands in for Gitea's Actions runner, over the runner's own protocol. It runs nothing.
import type { Gitea } from "./gitea.ts";
import { until } from "./until.ts";

/** One job, `unit`, for each pull request that is opened. */
export const WORKFLOW = `on: { pull_request: { types: [opened] } }
jobs: { unit: { runs-on: rig, steps: [run: make test] } }
`;

/** Takes the repository's next job of `WORKFLOW`, and reports that it printed `log` and failed. */
export async function failNextJob(gitea: Gitea, path: string, log: string): Promise<void> {
  const headers: Record<string, string> = { "content-type": "application/json" };
  async function call(method: string, message: object) {
    const url = `${gitea.url}/api/actions/runner.v1.RunnerService/${method}`;
    const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(message) });
    if (!reply.ok) throw new Error(`${method} answered ${reply.status}: ${await reply.text()}`);
    return await reply.json();
  }
  const { token } = await gitea.owner.api(
    "POST",
    `/repos/${path}/actions/runners/registration-token`,
  );
  const { runner } = await call("Register", { name: "rig", token, labels: ["rig"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  const { id } = await until(async () => (await call("FetchTask", {})).task);
  const time = new Date().toISOString();
  const rows = log.split("\n").map((content) => ({ time, content }));
  await call("UpdateLog", { taskId: id, index: 0, rows, noMore: true });
  await call("UpdateTask", { state: { id, result: "RESULT_FAILURE", stoppedAt: time } });
}
