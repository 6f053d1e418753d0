import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { recordChecks } from "../../core/actions/observation.ts";
import { reservedBranch } from "../../daemon/turn/branch.ts";
import { editProject } from "../../core/actions/project.ts";
import { runChecks } from "../../daemon/turn/checks.ts";
import type { TurnEvent } from "../../daemon/turn/job.ts";
import { output } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { submit, submitFor } from "../../rig/model.ts";
import { never } from "../../rig/runner.ts";
import { openWorkshop } from "./workshop.ts";

const PROJECT = {
  setup: "env > ~/setup-env && echo built > /tmp/built",
  checks: [
    { name: "fixed", command: "cat state; grep -q fixed state" },
    { name: "built", command: "cat /tmp/built" },
  ],
};

Deno.test("turns in real containers", async (t) => {
  await using shop = await openWorkshop({ state: "broken\n" }, PROJECT);
  const plan = async (script: string, options = {}, secrets: string[] = []) =>
    await shop.turn(await shop.request("plan"), shellHarness(script, secrets), options);

  await t.step("an implementation is set up, pushed, checked, reviewed and revised", async () => {
    const first = await shop.request("implementation");
    const built = await shop.turn(
      first,
      shellHarness(
        `cat /tmp/built; grep -c RADIAL_TURN_TOKEN ~/setup-env; ${
          submit.artifact("Early", "Body")
        }; ` +
          `echo half > state; ${submit.implementation("Half", "Body")}`,
      ),
    );
    assert.equal(built.outcome.kind, "submitted", built.describe);
    assert.match(built.log, /text built\ntext 0\n/);
    assert.match(built.log, /is not on the remote; run `git push/);
    const steps = built.events.flatMap((event) => event.kind === "timing" ? event.step : []);
    assert.deepEqual(steps.slice(2), ["attach", "setup", "files", "claim", "harness"]);
    const v1 = shop.index.artifact(shop.resultOf(first).uri)!;
    assert.equal(v1.branch, reservedBranch(first));
    assert.equal(await git(shop.remote.path, "rev-parse", v1.branch!), v1.commit);

    const commit = v1.commit!;
    const results = await runChecks({
      ...shop.place,
      project: shop.project,
      commit,
      timeoutMs: 60_000,
    }, never);
    assert.deepEqual(
      results.map(({ name, exitCode, output }) => [name, exitCode, output]),
      [["fixed", 1, "half\n"], ["built", 0, "built\n"]],
    );
    await recordChecks(shop.bot, { artifact: v1, commit, results });

    const review = await shop.turn(
      await shop.request("review", { subject: v1 }),
      shellHarness('radial review submit --verdict request_changes --body "Saw $(cat state)."'),
    );
    assert.equal(review.outcome.kind, "submitted", review.describe);

    const second = await shop.request("implementation", { basedOn: [v1] });
    const revised = await shop.turn(
      second,
      shellHarness(`cat; echo fixed >> state; ${submit.implementation("Whole", "Body")}`),
    );
    assert.match(revised.log, /## Previous version[^]*> Saw half\.[^]*Failed check "fixed"/);
    const v2 = shop.index.artifact(shop.resultOf(second).uri)!;
    assert.deepEqual([v2.version, v2.branch], [2, v1.branch]);
    assert.equal(await git(shop.remote.path, "show", `${v2.commit}:state`), "half\nfixed");
  });

  await t.step(
    "checks hold no token, keep the end of their output and obey the time limit",
    async () => {
      const commit = await git(shop.remote.path, "rev-parse", "main");
      const job = { ...shop.place, commit, timeoutMs: 60_000 };
      const checks = [
        { name: "env", command: "env | grep -E 'RADIAL|TOKEN|KEY'" },
        { name: "loud", command: "head -c 3000000 /dev/urandom; echo the end >&2; exit 3" },
      ];
      const [[env, loud], setup] = await Promise.all([
        runChecks({ ...job, project: { ...shop.project, setup: undefined, checks } }, never),
        runChecks(
          {
            ...job,
            timeoutMs: 500,
            project: { ...shop.project, setup: "trap '' TERM; sleep 99", checks },
          },
          never,
        ),
      ]);
      assert.deepEqual([env.exitCode, env.output, loud.exitCode], [1, "", 3]);
      assert.ok(loud.output.endsWith("the end\n") && new Blob([loud.output]).size <= 20_000);
      assert.deepEqual(setup.map(({ name, exitCode }) => [name, exitCode]), [["setup", 124]]);
    },
  );

  await t.step(
    "only an implementation writes, and only it and a review reach the forge",
    async () => {
      const returned: string[] = [];
      const roles: string[] = [];
      const { repository } = shop.place;
      const watched = {
        ...repository,
        begin: (site, turn) => (roles.push(turn.role.kind), repository.begin(site, turn)),
        async checkout(at, signal) {
          const checkout = await repository.checkout(at, signal);
          const state = () => readFileSync(`${checkout.dir}/state`, "utf8");
          return { ...checkout, giveBack: () => returned.push(state()) };
        },
      };
      const [subject] = shop.index.artifacts({ type: "implementation" });
      const inputs = {
        plan: {},
        implementation: {},
        review: { subject },
        answer: { body: "Why?", basedOn: [subject] },
      };
      // With something to set up, every type of turn gets a checkout of its own to write to.
      await editProject(shop.alice, { project: shop.project.uri, setup: "" });
      for (const [type, input] of Object.entries(inputs)) {
        const harness = shellHarness("chmod u+w state; echo spoilt > state; rm state");
        await shop.turn(await shop.request(type, input), harness, { repository: watched });
      }
      assert.deepEqual(returned, ["broken\n", "half\nfixed\n", "broken\n"]);
      assert.deepEqual(roles, ["none", "code", "review", "none"]);
    },
  );

  await t.step("a request on the project itself ends in an artifact of the project", async () => {
    const request = await shop.request("adr", { target: shop.project.uri });
    await shop.turn(request, shellHarness(`grep -q "for the project" && ${submitFor("adr")}`));
    assert.equal(shop.index.artifact(shop.resultOf(request).uri)!.target, shop.project.uri);
  });

  await t.step(
    "a turn that exits 0 without submitting has failed, and says what was refused",
    async () => {
      const { outcome } = await plan(`${submit.answer("Hello")}; exit 0`);
      assert.equal(outcome.kind, "failed");
      assert.match(
        outcome.cause,
        /^its submission was refused: .*ends with `radial artifact submit`/,
      );
    },
  );

  await t.step(
    "a submission is a success whatever the harness or its children do next",
    async () => {
      const signal = AbortSignal.timeout(90_000);
      const endings = await Promise.all(
        ["sleep 999 & exit 1", "sleep 999"].map((rest) =>
          plan(`${submitFor("plan")}; ${rest}`, { signal })
        ),
      );
      assert.ok(!signal.aborted, "the turns had to be stopped");
      for (const { outcome, describe } of endings) {
        assert.equal(
          outcome.kind,
          "submitted",
          describe,
        );
      }
    },
  );

  await t.step("silence and time each have a limit", async () => {
    const [silent, slow] = await Promise.all([
      plan("echo once; sleep 999", { limits: { silenceMs: 500 } }),
      plan("while :; do echo busy; sleep 0.1; done", { limits: { timeoutMs: 3000 } }),
    ]);
    assert.match(silent.outcome.cause, /printed nothing for 0.5 s/);
    assert.match(slow.outcome.cause, /ran for 3 s, the time limit/);
  });

  await t.step("a harness that ignores SIGTERM is stopped", async () => {
    const stop = new AbortController();
    const log = (event: TurnEvent) => event.kind === "text" && stop.abort();
    const script = "trap '' TERM INT HUP; echo running; while :; do sleep 1; done";
    assert.equal((await plan(script, { signal: stop.signal, log })).outcome.kind, "stopped");
  });

  await t.step(
    "the sandbox is made ready during the claim, and no harness starts if it is lost",
    async () => {
      const claim = Promise.withResolvers<boolean>();
      const log = (event: TurnEvent) => event.step === "files" && claim.resolve(false);
      const late = await plan(submitFor("plan"), { confirmed: claim.promise, log });
      const early = await plan(submitFor("plan"), { confirmed: Promise.resolve(false) });
      assert.deepEqual([late.outcome.kind, early.outcome.kind], ["stopped", "stopped"]);
      assert.doesNotMatch(late.log + early.log, /timing harness/);
    },
  );

  await t.step("a key printed in pieces or submitted reaches no log, record or cause", async () => {
    const secrets = [
      "sk-made-up-0123456789",
      "-----BEGIN KEY-----\nbWFkZSB1cA==\n-----END KEY-----",
    ];
    const print =
      'printf %.9s "$SECRET_0"; sleep 0.2; echo "${SECRET_0#?????????}"; echo "$SECRET_1"';
    const request = await shop.request("plan");
    const script =
      `${print}; radial artifact submit --title "$SECRET_0" --body "$SECRET_1 $RADIAL_TURN_TOKEN"`;
    const [printed, failed] = await Promise.all([
      shop.turn(request, shellHarness(script, secrets)),
      plan(`(${print}) >&2; exit 1`, {}, secrets),
    ]);
    const { title, body } = shop.index.artifact(shop.resultOf(request).uri)!;
    assert.deepEqual([title, body], ["[redacted]", "[redacted] [redacted]"]);
    assert.match(printed.log, /text \[redacted\]\ntext \[redacted\]/);
    assert.match(failed.outcome.cause, /it said: \[redacted\]/);
    assert.doesNotMatch(printed.describe + failed.describe, /made-up|0123456789|bWFkZSB1cA/);
  });

  await t.step(
    "a sandbox that cannot start fails the turn, and its checkout is removed",
    async () => {
      const made: string[] = [];
      const repository = {
        async checkout() {
          const checkout = await shop.place.repository.checkout({}, never);
          made.push(checkout.dir);
          return checkout;
        },
      };
      shop.settings.image = "radial-no-such-image";
      const { outcome } = await plan("true", { repository })
        .finally(() => delete shop.settings.image);
      assert.match(outcome.cause, /radial-no-such-image/);
      assert.deepEqual(made.map((dir) => existsSync(dir)), [false]);
    },
  );

  await t.step("what a turn leaves in its checkout goes with it", async () => {
    const script = "mkdir junk && head -c 50000000 /dev/urandom > junk/big && chmod 000 junk";
    const { outcome } = await shop.turn(await shop.request("implementation"), shellHarness(script));
    assert.match(outcome.cause, /^the agent stopped without submitting/);
    assert.ok(parseInt(await output(["du", "-sm", shop.place.runner.dataDir])) < 10);
  });
});
