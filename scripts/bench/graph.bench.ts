// How long a graph of fixed-length turns takes from its approval, against its longest chain of turns.
import { createGoal } from "../../core/actions/goal.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { editProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { reviewWithTasks } from "../../core/actions/tasks.ts";
import { createRepository } from "../../rig/git.ts";
import { submit } from "../../rig/model.ts";
import { until } from "../../rig/until.ts";
import { openSite } from "./dispatch-site.ts";
import { type BenchOptions, type Figure, figure } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

const TASKS = [
  { key: "a" },
  { key: "b", after: ["a"] },
  { key: "c", after: ["a"] },
  { key: "d", after: ["b"] },
  { key: "e", after: ["c"] },
  { key: "f", after: ["d", "e"] },
].map((task) => ({ ...task, title: task.key }));
const LONGEST_CHAIN = 4;
/** Far shorter than a real turn, which makes Radial's share look larger than it is. */
const TURN_SECONDS = 15;

const HARNESS = `#!/bin/sh
sleep ${TURN_SECONDS}
echo done > "\${RADIAL_BRANCH#*/}"
${submit.implementation("Task", "Done.")}
`;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const { path } = await createRepository({ "README.md": "A sample.\n" });
  await using site = await openSite(await instantImage(HARNESS), [path]);
  const { near: person, operator, rival } = site;
  const { index } = person.bus.replica;
  const { project } = index.target((await site.addProject(path)).goal)!;
  await editProject(person, { project, checks: [{ name: "test", command: "true" }] });
  await Promise.all([operator.start(), rival.start()]);

  const samples: number[] = [];
  while (samples.length < (quick ? 1 : 3)) {
    const target = (await createGoal(person, { project, title: "Graph" })).uri;
    const request = await createRequest(person, {
      target,
      type: "plan",
      assignee: person.actor.did,
    });
    const plan = await postArtifact(person, { request, title: "Plan", body: "Six.", tasks: TASKS });
    await site.settle();
    const began = Date.now();
    const approval = { subject: plan, verdict: "approve", startWhen: "checked" } as const;
    await reviewWithTasks(person, index.artifact(plan.uri)!, approval);
    await until(
      () => index.artifacts({ target }).filter((it) => it.checksPassed).length === TASKS.length,
      { what: () => `the graph:\n${operator.daemon.output}`, timeoutMs: 600_000 },
    );
    samples.push((Date.now() - began) / 1000);
  }
  return [figure({
    name: `six-task graph of ${TURN_SECONDS} s turns, against its critical path`,
    value: samples,
    baseline: LONGEST_CHAIN * TURN_SECONDS,
    unit: "s",
    atMost: 1.2,
  })];
}
