import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { closeGoal, createGoal } from "../../core/actions/goal.ts";
import { addMember, removeMember } from "../../core/actions/member.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createRequest, retractRequest } from "../../core/actions/request.ts";
import type { DaemonStatus, TurnView, UsageRow } from "../../core/control/types.ts";
import { submit } from "../../rig/model.ts";
import { git } from "../../rig/git.ts";
import { containersOf, scenario, signIn, startTeam } from "./team.ts";

const STUBBORN = "trap '' TERM INT; echo stubborn; sleep 600";

scenario("one daemon, on the requester's machine", async (t) => {
  await using team = await startTeam({
    checks: [{ name: "greeting", command: "cat greeting && false" }],
  });
  const { alice, index, machine, prompter } = team;
  const logs = { turnKb: 16, totalKb: 24 };
  const run = { attempts: 2, observeMs: 200, pollMs: 3_600_000, metrics: { port: 0 }, logs };
  const bot = await team.operator({ machine, run, types: ["plan", "implementation"] });
  await bot.start();
  const assignee = bot.did;
  const radiald = async (...args: string[]) => {
    const { code, stdout, stderr } = await machine.radiald(args);
    assert.equal(code, 0, stderr);
    return stdout;
  };

  await t.step("a local write starts a turn without a poll, and its log times it", async () => {
    const request = await team.ask({ assignee });
    const { result } = await team.reaches(request, "done");
    assert.equal(index.artifact(result!.uri)?.author, bot.did);
    const turn = await team.turnIn(bot, request, "done");
    assert.deepEqual(turn.result, result);
    await bot.daemon.waitFor(`takes ${request.uri} (plan)`);
    assert.match(await radiald("turn", "logs", "-f", request.uri), /\[ *\d+ ms\] harness[^]*ended/);
  });

  await t.step("an implementation is checked, and its merge is observed", async () => {
    prompter.onCue = (cue) => cue.run(`echo hello > greeting; ${submit.implementation("T", "B")}`);
    const { result } = await team.reaches(await team.ask({ type: "implementation" }), "done");
    const checks = await team.sees(() => index.artifact(result!.uri)?.checks);
    assert.equal(checks.passed, false);
    assert.match(checks.results[0].output, /hello/);
    await git(team.repository.path, "update-ref", "refs/heads/main", checks.commit);
    await team.sees(() => index.artifact(result!.uri)?.pull?.state === "merged");
  });

  await t.step("failures end in a question, and a reply starts afresh", async () => {
    prompter.onCue = (cue) => cue.run("yes 0123456789abcdef | head -n 5000");
    const request = await team.ask({ assignee });
    const { question } = await team.reaches(request, "parked");
    assert.match(index.message(question!.uri)!.body, /2 attempts[^]*submit/);
    const turns = await bot.control.turns({ request: request.uri });
    assert.deepEqual(turns.map((t) => [t.attempt, t.state]), [[2, "failed"], [1, "failed"]]);

    const directory = join(machine.dataDir, "daemon/logs");
    const sizes = readdirSync(directory).map((name) => statSync(join(directory, name)).size);
    assert.ok(sizes.reduce((a, b) => a + b) <= logs.totalKb * 1024, String(sizes));

    prompter.onCue = (cue) => cue.run();
    await postMessage(alice, { parent: question, body: "Try again." });
    await team.reaches(request, "done");
    assert.equal((await team.turnIn(bot, request, "done")).attempt, 1);
  });

  await t.step("the operator can retry a request that is parked on a question", async () => {
    prompter.onCue = (cue) => cue.run(submit.question("Which one?"));
    const request = await team.ask({ assignee });
    const asked = await team.turnIn(bot, request, "asked");
    await team.sees(async () => (await bot.control.status()).turns.length === 0);
    prompter.onCue = (cue) => cue.run();
    await radiald("turn", "retry", String(asked.id));
    await team.reaches(request, "done");
    await assert.rejects(bot.control.retry(String(asked.id)), /is done|under way/);
  });

  await t.step("a cancelled turn releases its claim, and runs again after a reset", async () => {
    team.hold();
    const request = await team.ask();
    await team.cue(request);
    await radiald("turn", "cancel", index.request(request.uri)!.id);
    await team.waitOf(bot, request, /cancelled/);
    await team.sees(() => index.request(request.uri)!.claims[0].released);
    await radiald("claim", "reset", request.uri);
    (await team.cue(request, 2)).run();
    const { claims } = await team.reaches(request, "done");
    assert.deepEqual(claims.map(({ generation }) => generation).sort(), [1, 2]);
  });

  await t.step("a stubborn turn is killed when its request, goal or requester goes", async () => {
    const bob = { ...alice, actor: await signIn(team.workspace, "bob") };
    await addMember(alice, { did: bob.actor.did, kind: "human", role: "member" });
    const goal = (await createGoal(alice, { project: team.project, title: "Maybe" })).uri;
    const retracted = await team.ask({ assignee });
    const closed = await team.ask({ assignee, target: goal });
    const orphaned = await createRequest(bob, { assignee, target: team.goal, type: "plan" });
    const cases = [
      [retracted, () => retractRequest(alice, { request: retracted })],
      [closed, () => closeGoal(alice, { goal })],
      [orphaned, () => removeMember(alice, { did: bob.actor.did })],
    ] as const;
    // The third can only start in a slot that one of the others has freed.
    for (const [request, withdraw] of cases) {
      (await team.cue(request)).run(STUBBORN);
      await team.sees(async () =>
        (await Array.fromAsync(bot.control.log(request.uri))).some(({ text }) =>
          text === "stubborn"
        )
      );
      await withdraw();
      await team.turnIn(bot, request, "stopped");
    }
    await team.sees(async () => (await containersOf(bot)).length === 0);
  });

  await t.step("a type that nobody takes is reported", async () => {
    const request = await team.ask({ type: "adr", target: team.project });
    await bot.daemon.waitFor(/warn Not taking .*no agent in this space takes "adr"/);
    assert.match(await radiald("status"), /Waiting\n.*"adr"/);
    await retractRequest(alice, { request });
  });

  await t.step("a second daemon on the data directory is refused", async () => {
    const { code, stderr } = await machine.radiald(["run"]);
    assert.equal(code, 1);
    assert.match(stderr, /^radiald: another daemon is running on [^\n]*\n$/);
    assert.equal(statSync(bot.control.socket).mode & 0o777, 0o600);
  });

  await t.step("with no private space, the peer-to-peer addon is never loaded", () => {
    const mapped = readFileSync(`/proc/${bot.daemon.pid}/maps`, "utf8");
    assert.match(mapped, /libsql.*\.node$/m);
    assert.doesNotMatch(mapped, /iroh.*\.node$/m);
  });

  let status: DaemonStatus;
  await t.step("health and metrics are served", async () => {
    status = await bot.control.status();
    const [, origin] = await bot.daemon.waitFor(/Serving (http:\/\/127\.0\.0\.1:\d+)/);
    for (const path of ["healthz", "readyz"]) {
      assert.equal(await (await fetch(`${origin}/${path}`)).text(), "ok\n");
    }
    const metrics = await (await fetch(`${origin}/metrics`)).text();
    assert.match(metrics, /^radiald_turns_total\{ending="failed"\} 2$/m);
    assert.match(metrics, new RegExp(`^radiald_turns_today ${prompter.cues.length}$`, "m"));
  });

  await t.step("turns and usage can be read once the daemon has stopped", async () => {
    await bot.stop();
    const turns: TurnView[] = JSON.parse(await radiald("turn", "list", "--json"));
    const usage: UsageRow[] = JSON.parse(await radiald("usage", "--json"));
    assert.equal(turns.length, status.today.turns);
    assert.equal(usage.reduce((sum, row) => sum + row.turns, 0), turns.length);
    assert.match((await machine.radiald(["status"])).stderr, /no daemon is listening/);
  });
});
