import assert from "node:assert/strict";
import { join } from "node:path";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit, submitFor } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { credential, makeCheckout, refused, startUp } from "./desk.ts";

Deno.test("radial run", async (t) => {
  await using model = await startModel();
  const succeed = model.script;
  const machine = new Machine();
  const cwd = await makeCheckout("app");
  const run = (args: string[], input?: string) => machine.radial(["run", ...args], { cwd, input });
  const json = (args: string[], input?: string) => machine.json(["run", ...args], { cwd, input });
  const goals = async () => (await machine.json(["goal", "list"], { cwd })).length;
  const config = join(tempDir({ "my.json": '{"run": {"retryMs": 100}}' }), "my.json");
  const start = () => startUp(machine, cwd, credential(model), ["--config", config]);

  await t.step("says what is missing before there is a space", async () => {
    refused(await run(["Anything"]), /no project is set up.*radiald up/);
    refused(await run([], " \r\n"), /say what you want/, 2);
    refused(await run(["--revise", "abc", "--type", "plan"]), /cannot be used with/, 2);
  });

  await using daemon = await start();
  let plan: string;

  await t.step("takes a file from stdin, and shows the turn apart from the result", async () => {
    const { code, stdout, stderr } = await run([], "\ufeff# Dark mode\r\n\r\nFollow the OS.\r\n");
    assert.equal(code, 0, stderr);
    assert.match(stderr, /plan for "Dark mode"[^]*> Bash: radial artifact submit/);
    assert.match(stdout, /^Scripted plan\n[^]*A scripted plan/m);
    assert.doesNotMatch(stdout, /Bash/);
    assert.match(model.calls.at(-1)!.prompt, /Follow the OS\./);
    plan = /radial run --implement (\w+)/.exec(stderr)![1];
  });

  await t.step("implements an approved plan once, and revises the branch", async () => {
    const { artifact, request } = await json(["--implement", plan]);
    assert.equal((await machine.json(["artifact", "show", plan])).approval, "approved");
    assert.equal((await json(["--implement", plan])).request.id, request.id);
    await machine.ok(["artifact", "checkout", artifact.id], { cwd });
    refused(await run(["--revise", artifact.id, "Again"]), /have it checked out.*git switch -/);
    await git(cwd, "switch", "-");
    const { artifact: next } = await json(["--revise", artifact.id, "Rename the flag"]);
    assert.match(model.calls.at(-1)!.prompt, /Rename the flag/);
    assert.equal(await git(cwd, "rev-parse", artifact.branch), next.commit);
    refused(await run(["--revise", artifact.id, "Stale"]), new RegExp(`latest.*${next.id}`));
  });

  await t.step("files nothing for a type that does not exist", async () => {
    refused(await run(["--type", "poem", "Anything"]), /no type "poem"/);
    assert.equal(await goals(), 1);
  });

  await t.step("prints an answer, or a document of the project", async () => {
    assert.equal((await json(["--type", "ADR", "Use queues"])).artifact.title, "Scripted adr");
    assert.equal((await json(["--type", "answer", "Why?"])).message.body, "A scripted answer.");
  });

  await t.step("stops at a question, and goes on with the reply", async () => {
    // The turn that asks is still ending when the reply comes.
    const replied = Promise.withResolvers<void>();
    model.script = shell(async ({ type, prompt, step }) => {
      if (step > 0) await replied.promise;
      return [prompt.includes("Use teal") ? submitFor(type) : submit.question("Which colour?")];
    });
    const { code, stdout, stderr } = await run(["Paint it"]);
    assert.equal(code, 1);
    assert.match(stdout, /needs your reply\n {2}Which colour\?/);
    const [, question] = /radial run --reply (\w+)/.exec(stderr)!;
    const args = ["run", "--reply", question, "Use teal", "--json"];
    await using reply = await machine.spawn("radial", args, { cwd });
    await reply.waitFor("Paint it").finally(replied.resolve);
    assert.equal((await reply.exited).code, 0, reply.stderr);
    assert.equal(JSON.parse(reply.stdout).state, "done");
    assert.match(reply.stderr, /> Bash: radial artifact submit/);
    assert.doesNotMatch(reply.stderr, /Which colour/);
    refused(await run(["--reply", question, "Or red"]), /no request waits/);
  });

  await t.step("shows each failed attempt, and then the cause", async () => {
    model.script = () => ({ text: "I would rather not." });
    const { code, stdout, stderr } = await run(["Fail"]);
    assert.equal(code, 1);
    assert.match(stderr, /ended as failed[^]*attempt 2/);
    assert.match(stdout, /could not finish the plan request \w+ in 3 attempts/);
  });

  await t.step("leaves the work running on Ctrl-C, to be followed again", async () => {
    const release = Promise.withResolvers<void>();
    model.script = async (call) => (await release.promise, succeed(call));
    await using child = await machine.spawn("radial", ["run", "Slow"], { cwd });
    await child.waitFor("is working on it");
    const { code, stderr } = await child.stop("SIGINT");
    assert.equal(code, 1);
    const [, request] = /the work goes on[^]*radial run --follow (\w+)/.exec(stderr)!;
    release.resolve();
    assert.equal((await json(["--follow", request])).artifact.title, "Scripted plan");
  });

  let refusedRequest: string;
  await t.step("ends when the provider refuses the credential", async () => {
    model.script = () => ({ status: 401, message: "Invalid API key" });
    const { code, stdout } = await run(["Refused", "--json"]);
    const { problem, request, error } = JSON.parse(stdout);
    assert.deepEqual([code, error], [1, { kind: "failed", message: problem, exitCode: 1 }]);
    assert.match(problem, /provider refused.*restart `radiald up`/);
    refusedRequest = request.id;
  });

  await t.step("files nothing with no daemon, and notices one that dies", async () => {
    await daemon.stop();
    const before = await goals();
    refused(await run(["Anything"]), /no daemon is running.*radiald up/);
    assert.equal(await goals(), before);

    model.script = () => ({ hang: true });
    await using doomed = await start();
    await using child = await machine.spawn("radial", ["run", "--follow", refusedRequest], { cwd });
    await child.waitFor("is working on it");
    await doomed.stop("SIGKILL");
    assert.match((await child.exited).stderr, /The daemon has stopped/);

    model.script = succeed;
    await using _revived = await start();
    assert.equal((await json(["--follow", refusedRequest])).state, "done");
  });
});
