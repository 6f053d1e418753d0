// Attachments, the choice of model and "nothing needs changing", as a person types them.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { startTeam } from "../daemon/team.ts";
import { credential, makeCheckout, refused, startUp } from "./desk.ts";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const folder = tempDir({
  "shot [1].png": Buffer.from(PIXEL, "base64"),
  "crash.log": "panic: \xff at line 7\r\n",
  "other/crash.log": "a second log\n",
  "huge.bin": new Uint8Array(5 * 2 ** 20 + 1),
});
const attach = (...names: string[]) => names.flatMap((name) => ["--attach", join(folder, name)]);
const READ =
  "cd ~; cat attachments/crash.log attachments-*/crash.log; base64 -w0 attachments/shot*";

function assertDelivered({ prompt, results }) {
  assert.match(prompt, /## Attachments[^]*attachments\/shot \[1\]\.png" \(a picture\)/);
  for (const content of ["at line 7", "a second log", PIXEL]) {
    assert.ok(results.join().includes(content), results.join());
  }
}

Deno.test("asking precisely, in a private space", async (t) => {
  await using model = await startModel();
  const machine = new Machine();
  const cwd = await makeCheckout("app");
  const run = (...args: string[]) => machine.radial(["run", ...args], { cwd });
  const json = (...args: string[]) => machine.json(args, { cwd });
  await using _daemon = await startUp(machine, cwd, credential(model));

  await t.step(
    "a file past the limit or an unknown model is refused, and nothing written",
    async () => {
      refused(await run("Fix it", ...attach("crash.log", "huge.bin")), /huge.bin is over .* 5 MiB/);
      refused(await run("Fix it", ...attach("absent")), /cannot attach .*no such file/);
      refused(
        await run("Fix it", "--model", "gpt-9", ...attach("crash.log")),
        /choose from .*opus/,
      );
      assert.deepEqual([await json("goal", "list"), await json("image", "list")], [[], []]);
    },
  );

  await t.step("files go in under their names, and the agent's own come back", async () => {
    const ending = 'echo "$RADIAL_TURN_TOKEN" > /tmp/out.log; ' +
      `${submit.artifact("Plan", "See.")} --attach /tmp/out.log --attach ~/attachments/shot*`;
    model.script = shell(() => [READ, ending]);
    const files = attach("shot [1].png", "crash.log", "other/crash.log");
    const { artifact } = await json("run", "Fix it", ...files);
    assertDelivered(model.calls.find(({ step }) => step === 1));
    const [, log] = /\n\[out\.log\]\((.*)\)\n\n!\[shot \\\[1\\\]\.png\]/.exec(artifact.body)!;
    await json("image", "show", log, "--out", join(folder, "saved"));
    assert.equal(readFileSync(join(folder, "saved"), "utf8"), "[redacted]\n");
  });

  let first;
  await t.step("the model and the effort reach the provider, and it reads as running", async () => {
    assert.match(await machine.ok(["agent", "list"], { cwd }), /opus.*\t.*high/);
    model.script = shell(async () => {
      const list = () => machine.ok(["request", "list"], { cwd });
      if (!first) await until(async () => /\trunning\t/.test(await list()));
      first = true;
      return [submit.implementation("Work", "Done.")];
    });
    const choice = ["--model", "Opus", "--effort", "low"];
    ({ artifact: first } = await json("run", "--type", "implementation", "Do it", ...choice));
    const { model: used, body } = model.calls.at(-1)!;
    assert.match(used, /opus/);
    assert.match(body, /"effort":"low"/);
  });

  await t.step("nothing needs changing is a result, of a request or of a revision", async () => {
    model.script = shell(() => ['radial artifact submit --unchanged --body "It already does."']);
    const fresh = await json("run", "--type", "implementation", "Do it again");
    const { title, unchanged, commit } = fresh.artifact;
    assert.deepEqual([title, unchanged], ["Nothing needs changing", "It already does."]);
    assert.deepEqual([fresh.state, commit], ["done", undefined]);

    const { artifact, request } = await json("run", "--revise", first.id, "Handle zero");
    assert.deepEqual([artifact.version, artifact.commit, artifact.body], [
      2,
      first.commit,
      "Done.",
    ]);
    assert.deepEqual([artifact.unchanged, request.model], ["It already does.", "opus"]);
  });
});

Deno.test({
  name: "in a public space, files reach another machine's agent",
  sanitizeOps: false,
  sanitizeResources: false,
  async fn() {
    await using team = await startTeam();
    await using model = await startModel(shell(() => [READ, submit.artifact("Plan", "Seen.")]));
    const bot = await team.operator({ shell: undefined, env: model.env });
    await bot.start();
    const radial = (...args: string[]) => team.machine.ok([...args, "--space", team.space]);
    const goal = await radial("goal", "create", "Crash", ...attach("shot [1].png"));
    await radial("message", "post", "--goal", goal, ...attach("other/crash.log"));
    const asking = ["request", "create", "--goal", goal, "--type", "plan"];
    const [uri] = (await radial(...asking, ...attach("crash.log"))).split("#");
    await team.reaches({ uri }, "done");
    assertDelivered(model.calls.find(({ step }) => step === 1));
  },
});
