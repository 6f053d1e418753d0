import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { retractRequest } from "../../core/actions/request.ts";
import { ControlClient } from "../../core/control/client.ts";
import type { Ref } from "../../core/records/types.ts";
import { ConfigFile, loadConfig } from "../../daemon/config/file.ts";
import { createAccount } from "../../rig/accounts.ts";
import { ROOT } from "../../rig/cache.ts";
import { Child, type Result } from "../../rig/child.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { quote, shell, startModel, submit } from "../../rig/model.ts";
import { scenario, startTeam } from "./team.ts";

function assertRefused({ code, stdout, stderr }: Result, pattern: RegExp) {
  assert.match(stderr, /^radiald: [^\n]+\n$/);
  assert.match(stderr, pattern);
  assert.doesNotMatch(stderr, /unexpected;/);
  assert.deepEqual([code !== 0, stdout], [true, ""]);
}

scenario("an operator from nothing to a real harness's turn", async (t) => {
  await using team = await startTeam();
  await using model = await startModel();
  const { alice, index, space } = team;
  const account = await createAccount("b");
  const machine = new Machine({ env: model.env });
  const path = join(machine.dataDir, "radial.json");
  const init = (flags: string[], input = `${account.password}\r\n`, uri = space) =>
    machine.radiald(
      ["init", "--identifier", account.handle, "--password-stdin", "--space", uri, ...flags],
      { input },
    );

  await t.step("init refuses bad input in one line, and stores nothing", async () => {
    assertRefused(await machine.radiald(["run"]), /radiald init/);
    assertRefused(await init([], "wrong"), /rejected the password/);
    assertRefused(await init(["--harness", "cursor"]), /no harness "cursor"/);
    assertRefused(await init([], undefined, `${space}x`), /no space/);
    assertRefused(await init(["--repo", team.repository.path]), /--publish/);
    assert.ok(!existsSync(path) && !existsSync(join(machine.dataDir, "profiles/agent.json")));
  });

  await t.step("init asks on a terminal, and publishes the agent", async () => {
    const line = [...programCommand("radiald"), "init"].map(quote).join(" ");
    await using terminal = new Child(["script", "-qec", line, "/dev/null"], {
      env: await machine.env(),
    });
    const answers = {
      "Agent's name": "",
      "Harness [claude]": "",
      "Model (": "",
      "Handle of": account.handle,
      "app password": account.password,
      "Space (": space,
      "Let turns use": "y",
      "Allow it?": "y",
    };
    for (const [question, answer] of Object.entries(answers)) {
      await terminal.waitFor(question);
      terminal.stdin.write(`${answer}\r`);
    }
    await terminal.waitFor(`--actor ${account.did} --kind agent`);
    assert.equal((await terminal.exited).code, 0);
    assert.ok(!(terminal.output + readFileSync(path, "utf8")).includes(account.password));
    assert.equal((await loadConfig(path)).run.repos[0].publish, true);

    const { code, stdout } = await machine.radiald(["doctor"]);
    assert.deepEqual([code, stdout.match(/^failed\t\w+/gm)], [1, ["failed\tspace"]]);
    await addMember(alice, { did: account.did, kind: "agent", role: "member" });
    await team.sees(() => index.space().agents[0]?.harness === "claude");
  });

  await t.step("init with flags edits the file and keeps its comments", async () => {
    writeFileSync(path, `\uFEFF// Ours.\r\n${readFileSync(path, "utf8")}`);
    assert.equal((await init(["--types", " Plan, review, plna,"])).code, 0);
    assert.match(readFileSync(path, "utf8"), /^\/\/ Ours\./);
    assert.deepEqual((await loadConfig(path)).profiles.agent.artifactTypes, [
      "plan",
      "review",
      "plna",
    ]);
    const { code, stdout } = await machine.radiald(["doctor"]);
    assert.equal(code, 0);
    assert.match(stdout, /but no type plna, which/);
  });

  await t.step("run refuses to start without a credential, an engine or the image", async () => {
    const run = (env: Record<string, string | undefined>) => machine.radiald(["run"], { env });
    assertRefused(await run({ ANTHROPIC_API_KEY: undefined }), /ANTHROPIC_API_KEY/);
    const { stdout } = await machine.radiald(["doctor", "--json"], {
      env: { DOCKER_HOST: `unix://${machine.home}/none.sock` },
    });
    assert.match(JSON.parse(stdout.trim().split("\n").at(-1)!).error.message, /none\.sock/);
    assertRefused(await run({ DOCKER_HOST: `unix://${machine.home}/none.sock` }), /none\.sock/);
    const other = join(machine.home, "other.json");
    const edited = (text: string) => {
      writeFileSync(other, readFileSync(path, "utf8").replace('"run": {', `"run": { ${text},`));
      return run({ RADIAL_CONFIG: other });
    };
    assertRefused(await edited('"image": "absent:1"'), /absent:1.*image build/);
    assertRefused(await edited('"claims": { "lease": 1 }'), /unknown key run\.claims\.lease/);
  });

  const file = await ConfigFile.open(path);
  const run = {
    pollMs: 300,
    retryMs: 0,
    attempts: 2,
    pauseMs: 3000,
    limits: { day: { turns: 5 } },
  };
  for (const [key, value] of Object.entries(run)) file.set(["run", key], value);
  await file.save();
  await using daemon = await machine.spawn("radiald", ["run", "--json"]);
  const control = new ControlClient(machine.dataDir);

  await t.step("a plan runs on Radial's own repository, once that is allowed", async () => {
    model.script = shell(({ results }) => [
      "grep -c 'export function decide' daemon/decide/decide.ts",
      submit.artifact("Plan", `Found ${results[0]?.trim()}.`),
    ]);
    // This daemon has no way out, so the project installs nothing.
    const tools = ["deno@none", "node@none"];
    const settings = { name: "radial", gitUrl: ROOT, setup: "true", tools };
    const project = (await createProject(alice, settings)).uri;
    const target = (await createGoal(alice, { project, title: "Plan Radial" })).uri;
    const request = await team.ask({ target });
    await daemon.waitFor(/Not taking .*radiald allow/);
    assert.deepEqual([await control.turns(), index.request(request.uri)!.claims], [[], []]);

    assertRefused(await machine.radiald(["allow", ROOT]), /--publish/);
    assert.equal((await machine.radiald(["allow", ROOT, "--publish"])).code, 0);
    const { result } = await team.reaches(request, "done");
    const { body, model: used, usage } = index.artifact(result!.uri)!;
    assert.deepEqual([body, used], ["Found 1.", model.calls[0].model]);
    assert.ok(usage!.inputTokens > 0);
    await team.sees(async () => (await control.usage(1))[0].tokens >= usage!.inputTokens);
  });

  await t.step("a usage limit pauses the profile until the time named, or a retry", async () => {
    model.script = () => ({ status: 429, retryAfter: 3600, message: "Usage limit reached." });
    const request = await team.ask();
    await team.waitOf({ control }, request, /is paused: .*Usage limit reached/);
    const [{ paused }] = (await control.status()).profiles;
    assert.ok(Date.parse(paused!.until) > Date.now() + 3_000_000);
    const { stdout } = await machine.radiald(["doctor"]);
    assert.match(stdout, /^failed\tdaemon\tprofile agent is paused: .*Usage limit/m);
    model.script = shell(() => [submit.artifact("Plan", "After the pause.")]);
    await control.retry(request.uri);
    await team.reaches(request, "done");
  });

  await t.step("a refusing provider pauses the profile, and the requester is told", async () => {
    model.script = () => ({ status: 401, message: "The key was revoked." });
    const request = await team.ask();
    const { question, claims } = await team.reaches(request, "parked");
    assert.match(index.message(question!.uri)!.body, /2 attempts[^]*revoked/);
    assert.ok(claims.find(({ generation }) => generation === 1)!.released);
    const [second, first] = await control.turns({ request: request.uri });
    assert.ok(Date.parse(second.startedAt) - Date.parse(first.endedAt!) >= 2900);
    for (const reason of [/Usage limit[^]*try again after/, /revoked[^]*try again after/]) {
      await team.sees(() =>
        index.inbox(alice.actor.did).some(({ kind, subject }) =>
          kind === "mention" && reason.test(index.message(subject.uri)!.body)
        )
      );
    }
  });

  let waiting: Ref;
  await t.step("over its budget the daemon claims nothing, and says why", async () => {
    const request = waiting = await team.ask();
    await team.waitOf({ control }, request, /run\.limits\.day\.turns is 5/);
    await alice.bus.sync();
    assert.deepEqual(index.request(request.uri)!.claims, []);
    const [parked] = await control.turns();
    await assert.rejects(control.retry(`${parked.id}`), /budget is spent/);
  });

  await t.step("the author of assigned requests is told once that they wait", async () => {
    const asked = [
      await team.ask({ assignee: account.did }),
      await team.ask({ assignee: account.did }),
    ];
    for (const request of asked) await team.waitOf({ control }, request, /budget is spent/);
    await team.sees(async () => (await control.status()).outbox === 0);
    await alice.bus.sync();
    const told = index.inbox(alice.actor.did).filter(({ summary }) => /cannot start/.test(summary));
    assert.deepEqual(told.map(({ kind }) => kind), ["mention"]);
    for (const request of asked) await retractRequest(alice, { request });
  });

  await t.step("status names the changes that wait for a restart", async () => {
    const file = await ConfigFile.open(path);
    file.set(["profiles", "agent", "artifactTypes"], ["plan"]);
    file.set(["run", "limits", "day", "turns"], 50);
    await file.save();
    await daemon.waitFor("restart the daemon");
    assert.match((await machine.radiald(["status"])).stdout, /changed in profiles, run\.limits;/);
  });

  await t.step("the log is JSON, and names the credential without its value", async () => {
    const { code, stderr } = await daemon.stop();
    assert.equal(code, 0);
    const messages = stderr.trim().split("\n").map((line) => JSON.parse(line).message);
    assert.match(messages.join("\n"), /claude with ANTHROPIC_API_KEY/);
    assert.ok(!stderr.includes(model.key));
  });

  await t.step("spending outlives a crash, and the day's limit stops a running turn", async () => {
    const spent = async () => JSON.parse((await machine.radiald(["usage", "--json"])).stdout)[0];
    const start = async (day: object) => {
      const file = await ConfigFile.open(path);
      file.set(["run", "limits"], { day });
      await file.save();
      model.calls.length = 0;
      return machine.spawn("radiald", ["run"]);
    };
    const before = await spent();
    model.script = ({ step }) => step === 0 ? { run: "true" } : { hang: true };
    await using killed = await start({});
    await team.sees(() => model.calls.length === 2);
    await killed.stop("SIGKILL");
    assert.match((await machine.radiald(["turn", "list"])).stdout, /^\d+\tinterrupted\t/);
    const { input, output } = model.calls[0].usage!;
    const { tokens } = await spent();
    assert.equal(tokens, before.tokens + input + output);

    await using _limited = await start({ tokens: tokens + 1 });
    await team.waitOf({ control }, waiting, /run\.limits\.day\.tokens/);
    const [{ state }] = await control.turns({ request: waiting.uri });
    assert.deepEqual([state, model.calls.length], ["stopped", 1]);
  });
});
