import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, reviseArtifact } from "../../core/actions/request.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import type { Ref } from "../../core/records/types.ts";
import { Workspace } from "../../core/workspace.ts";
import { agentKey } from "../../daemon/forge/tangled/key.ts";
import { scenario, signIn, startTeam } from "../daemon/team.ts";
import { signal } from "../forge/setup.ts";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { type ModelCall, shell, startModel, submit } from "../../rig/model.ts";
import { createOperator } from "../../rig/operator.ts";
import { rig } from "../../rig/state.ts";
import { recordsOf } from "../../rig/tangled/atproto.ts";
import { merge, pullsOn } from "../../rig/tangled/maintainer.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { until } from "../../rig/until.ts";
import { MODELS } from "./setup.ts";

const GH_TOKEN = `ghp_${"0".repeat(36)}`;
/** What a turn can see of ssh keys and GitHub tokens. */
const LOOK = 'grep -rl "BEGIN OPENSSH" "$HOME" "$PWD" /run/radial-forge; echo "token=$GH_TOKEN."';

/** Changes a file, and then runs the very commands that the prompt gives. */
function implement({ prompt }: ModelCall, text: string): string {
  const given = (start: string) => new RegExp(`\`(${start}[^\`]*)\``).exec(prompt)![1];
  return [
    `echo ${text} > greeting && git commit -qam ${text}`,
    given("git fetch origin"),
    given("git rebase"),
    given("git push"),
    `echo Says ${text}. > /tmp/summary.md`,
    /radial artifact submit .*--branch .*/.exec(prompt)![0].replace("<short title>", text),
  ].join(" && ");
}

for (const kind of MODELS) {
  scenario(`an implementation becomes a merged ${kind} pull`, async (t) => {
    await using tangled = await startTangled();
    const repo = await tangled.createRepository(kind, { greeting: "" });
    await using model = await startModel();
    await using team = await startTeam({
      gitUrl: repo.url,
      checks: [{ name: "greets", command: "grep hello greeting" }],
      autoReview: ["implementation"],
    });
    const { alice, index } = team;
    const bot = await team.operator({
      shell: undefined,
      repos: [repo.url],
      env: { ...model.env, GH_TOKEN },
      run: { forges: { [tangled.host]: tangled.entry }, observeMs: 200 },
    });
    tangled.users.push(bot.account);
    repo.collaborators.push(bot.did);
    await bot.start();
    const pulls = () => pullsOn(repo, [bot.account]);
    const script = (commands: (call: ModelCall) => string[]) =>
      model.script = shell((call) =>
        call.type === "review" ? [submit.review("request_changes", "Say hello.")] : commands(call)
      );
    const delivered = async (request: Ref) =>
      index.artifact((await team.reaches(request, "done")).result!.uri)!;

    script((call) => [LOOK, "git push origin HEAD:refs/heads/other", implement(call, "goodbye")]);
    const first = await delivered(await team.ask({ type: "implementation" }));

    await t.step("the daemon opens the pull, and the turn holds no key", async () => {
      const [pull] = await pulls();
      assert.deepEqual([pull.uri, pull.title, pull.target], [first.pullRecord, "goodbye", "trunk"]);
      assert.ok(pull.body.includes(first.uri) && first.pr!.startsWith(`${repo.url}/pulls`));
      assert.equal(await git(repo.git.path, "rev-parse", first.branch!), first.commit);
      const [seen, pushed] = model.calls.findLast(({ type }) => type === "implementation")!.results;
      assert.equal(seen.trim(), "token=.");
      assert.match(pushed, /may push only radial\/impl-/);
    });

    await t.step("checks run and a review follows", async () => {
      assert.equal((await team.sees(() => index.artifact(first.uri)?.checks)).passed, false);
      const review = await team.sees(() => index.artifact(first.uri)?.reviews[0]);
      assert.equal(review.verdict, "request_changes");
    });

    await t.step("a revision continues the pull, whose merge is observed", async () => {
      await repo.git.commit({ "other.txt": "Newer\n" });
      script((call) => [implement(call, "hello")]);
      const second = await delivered(await reviseArtifact(alice, { artifact: first }));
      const [pull, ...others] = await pulls();
      assert.deepEqual([second.pullRecord, pull.rounds.length, others], [first.pullRecord, 2, []]);
      assert.ok(pull.body.includes(second.uri));
      assert.equal((await team.sees(() => index.artifact(second.uri)?.checks)).passed, true);

      await team.sees(() => index.artifact(second.uri)?.pull?.state === "open");
      await merge(repo, pull);
      await team.sees(() => index.artifact(second.uri)?.pull?.state === "merged");
      assert.equal(await git(repo.git.path, "show", "trunk:greeting"), "hello");
    });
  });
}

scenario("in a private space, with credentials forwarded", async (t) => {
  await using tangled = await startTangled();
  const repo = await tangled.createRepository("sh.tangled", { greeting: "" });
  const KEY = "/run/radial-forge/id_ed25519";
  await using model = await startModel(
    shell((call) => [
      `${LOOK}; stat -c %a ${KEY}`,
      implement(call, "hello").replace("echo Says hello.", `cat ${KEY}`),
    ]),
    rig().gateway,
  );
  const machine = new Machine();
  const workspace = new Workspace(machine.dataDir);
  await using _ = { [Symbol.asyncDispose]: () => workspace.close() };
  const actor = await signIn(workspace, "alice");
  const space = newSpaceUri(actor.did);
  await createPrivateSpace(workspace, actor, space);
  const alice = { bus: await workspace.bus(space), actor };
  await createSpace(alice, { name: "Acme", private: true });
  const project = await createProject(alice, { name: "app", gitUrl: repo.url });
  const goal = await createGoal(alice, { project: project.uri, title: "Ship it" });
  await using bot = await createOperator({
    space,
    machine,
    grant: (did) => addMember(alice, { did, kind: "agent", role: "member" }),
    repos: [repo.url],
    env: { ...model.env, GH_TOKEN },
    run: {
      spaces: [],
      privateSpaces: [space],
      credentials: "forward",
      forges: { [tangled.host]: tangled.entry },
      sandbox: { warm: 0 },
    },
  });
  tangled.users.push(bot.account);
  repo.collaborators.push(bot.did);
  await bot.start();
  const request = await createRequest(alice, { target: goal.uri, type: "implementation" });
  const { index } = alice.bus.replica;
  const result = await until(() => index.request(request.uri)?.result, {
    what: () => `the artifact:\n${bot.daemon.output}`,
  });
  const [pull] = await pullsOn(repo, [bot.account]);

  await t.step("the turn pushes with its key and has no GitHub token", () => {
    assert.deepEqual(model.calls.at(-1)!.results[0].trim().split("\n"), [KEY, "token=.", "400"]);
  });

  await t.step("the pull is public and the artifact is not", async () => {
    assert.equal(index.artifact(result.uri)!.pullRecord, pull.uri);
    assert.deepEqual(await recordsOf(bot.account, "com.disnetdev.radial.artifact"), []);
  });

  await t.step("a key that the turn pastes into its summary is not published", async () => {
    const { path } = await agentKey(workspace, bot.did, signal);
    const lines = readFileSync(path, "utf8").trim().split("\n").slice(1, -1);
    assert.match(pull.body, /\[redacted\]/);
    assert.deepEqual(lines.filter((line) => line.length > 8 && pull.body.includes(line)), []);
  });
});
