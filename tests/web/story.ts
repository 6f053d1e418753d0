// A week in a small team's space, with something in every state that a page can show.
import { draftAgent } from "../../core/actions/agent.ts";
import { postArtifact } from "../../core/actions/artifact.ts";
import { closeGoal, createGoal, labelGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { recordChecks, recordPull } from "../../core/actions/observation.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { saveView } from "../../core/actions/view.ts";
import { write } from "../../core/actions/write.ts";

const COMMIT = "9f2c41d7be0a35c86e1f4b7d20a9c3e58f6b1a04";

const plan = (store, failure) =>
  `## Approach

Give each API key a token bucket, kept ${store}, and check it in one middleware.

| Plan | Requests a minute | Burst |
| --- | ---: | ---: |
| Free | 60 | 20 |
| Team | 600 | 100 |

## Steps

- [x] Measure today's traffic for each key
- [ ] Add \`rateLimit()\` before the router
- [ ] ${failure}`;

const IMPLEMENTATION = `Each key now has a token bucket in Redis. If Redis is down, requests pass.

\`\`\`ts
export const rateLimit = (buckets: Buckets) => async (c: Context, next: Next) => {
  const { allowed, retryAfter } = await buckets.take(c.get("apiKey"));
  if (allowed) return next();
  return c.json({ error: "rate_limited" }, 429, { "Retry-After": retryAfter });
};
\`\`\``;

export async function tellStory(team) {
  const { alice } = team;
  const bob = await team.join("bob");
  const agent = await team.join("builder", "agent");
  const artifactTypes = ["plan", "implementation", "review", "answer", "architecture", "adr"];
  await write(agent, draftAgent("builder", { harness: "claude", artifactTypes }));
  const checks = [{ name: "test", command: "npm test" }, { name: "lint", command: "npm run lint" }];
  const [api, site] = [
    await createProject(alice, { name: "api", gitUrl: "https://git.example/acme/api", checks }),
    await createProject(alice, { name: "dashboard", gitUrl: "https://git.example/acme/dashboard" }),
  ];
  const file = async (who, project, title, set, body = "") => {
    const { uri } = await createGoal(who, { project: project.uri, title, body });
    await labelGoal(who, { goal: uri, set });
    return uri;
  };
  const spent = (tokens) => ({
    model: "claude-sonnet-4-5",
    usage: { inputTokens: tokens, outputTokens: tokens >> 4, costMicroUsd: tokens * 5 },
  });
  const deliver = async (asking, title, body, more = {}) =>
    postArtifact(agent, {
      request: await asking,
      title,
      body,
      ...spent(body.length * 190),
      ...more,
    });
  const check = (artifact, exitCode, output) =>
    recordChecks(agent, {
      artifact,
      commit: COMMIT,
      results: [
        { ...checks[0], exitCode, durationMs: 41_000, output },
        { ...checks[1], exitCode: 0, durationMs: 6000, output: "" },
      ],
    });
  const ask = (target, type, more = {}) => createRequest(alice, { target, type, ...more });

  await deliver(
    ask(api.uri, "architecture"),
    "How the API is shaped",
    "## Layers\n\nRoutes call services, and only services touch **Postgres**.",
  );
  await deliver(
    ask(api.uri, "adr"),
    "Keep jobs in Postgres",
    "## Decision\n\nOne database is easier to run than two.",
  );
  const adr = await deliver(
    ask(api.uri, "adr"),
    "Use Redis for counters",
    "## Decision\n\nCounters may be lost, so they live in Redis.",
  );
  await postReview(alice, { subject: adr, verdict: "approve" });
  await postMessage(bob, { target: api.uri, body: "Node 24 is now the minimum." });

  await closeGoal(bob, {
    goal: await file(bob, site, "Drop the legacy billing page", ["cleanup"]),
  });
  await file(bob, site, "Keyboard navigation in the usage table", ["accessibility", "ui"]);
  const settled = await file(alice, api, "Return request ids in every error", ["backend"]);
  const small = await deliver(
    ask(settled, "plan"),
    "One error envelope",
    "Wrap errors in one place.",
  );
  await postReview(alice, { subject: small, verdict: "approve" });
  const working = await file(bob, site, "Dark mode for the dashboard", ["ui"]);
  await createRequest(bob, {
    target: working,
    type: "plan",
    assignee: alice.actor.did,
    body: "You know the colour tokens best.",
  });
  const failing = await file(alice, api, "Webhooks retry forever on a 410", ["bug", "backend"]);
  const broken = await deliver(
    ask(failing, "implementation"),
    "Stop retrying gone endpoints",
    "A 410 now disables the endpoint.",
    { branch: "radial/stop-retrying", commit: COMMIT },
  );
  await check(
    broken,
    1,
    "not ok 14 - disables the endpoint\n  expected: 'disabled'\n  actual:   'active'\n",
  );
  const parked = await file(alice, site, "Export invoices as CSV", ["feature"]);
  await postMessage(agent, {
    re: await ask(parked, "plan"),
    body: "Should amounts be in **cents**, or formatted in the account's currency?",
    ...spent(9000),
  });

  const goal = await file(
    alice,
    api,
    "Rate-limit the public API",
    ["backend", "security"],
    "One key can take the API down for everyone. Limit each by its plan, and answer `429` beyond it.",
  );
  const first = await deliver(
    ask(goal, "plan"),
    "A token bucket for each API key",
    plan("in memory", "Answer 429 when a bucket is empty"),
  );
  await postReview(bob, {
    subject: first,
    verdict: "request_changes",
    body: "Close, but we run six instances.",
    findings: [{
      severity: "error",
      path: "src/server.ts",
      line: 42,
      body: "Buckets in memory allow six times the limit.",
    }],
  });
  const second = await deliver(
    reviseArtifact(alice, { artifact: first }),
    "A token bucket for each API key",
    plan("in Redis", "Let requests pass while Redis is down"),
  );
  await postReview(alice, { subject: second, verdict: "approve" });
  const built = await deliver(
    ask(goal, "implementation", { basedOn: [second] }),
    "Limit requests by API key",
    IMPLEMENTATION,
    { branch: "radial/rate-limit", commit: COMMIT, pr: "https://git.example/acme/api/pull/128" },
  );
  await check(built, 0, "212 passed\n");
  await recordPull(agent, { artifact: built, state: "open", ci: "passed" });
  await postReview(bob, {
    subject: built,
    verdict: "approve",
    body: "Failing open is the right call.",
  });
  const asked = await postMessage(alice, {
    target: goal,
    body: "Do internal services count against a limit?",
  });
  await postMessage(agent, {
    parent: asked,
    body: "No. They sign in with a service token, which skips the middleware.",
    ...spent(7000),
  });
  await postMessage(bob, {
    target: goal,
    body: "Can we ship this on Thursday?",
    mentions: [alice.actor.did],
  });
  await saveView(alice, { name: "Backend", labels: ["backend"] });
  return { goal, api, bob, agent };
}
