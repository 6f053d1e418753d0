// Steering from the command line, through a daemon, to the real Claude Code.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../core/text/shell.ts";
import { Child } from "../../rig/child.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { startModel, submit } from "../../rig/model.ts";
import { until } from "../../rig/until.ts";
import { credential, makeCheckout, refused, startUp } from "./desk.ts";

Deno.test("steering", async (t) => {
  const awaited = "Make it blue.";
  await using model = await startModel(({ body, results }) => {
    if (results.at(-1)?.includes("is recorded")) return { text: "Done." };
    return { run: body.includes(awaited) ? submit.artifact("Blue", "As told.") : "sleep 0.2" };
  });
  const machine = new Machine();
  const root = await makeCheckout("app", { "web/page.html": "<p>\n" });
  const cwd = join(root, "web");
  await using _daemon = await startUp(machine, root, credential(model));

  await t.step("a line typed under `radial run` reaches the agent", async () => {
    const command = [...programCommand("radial"), "run", "Restyle it"].map(shellWord).join(" ");
    await using terminal = new Child(["script", "-qec", command, "/dev/null"], {
      cwd,
      env: await machine.env(),
    });
    await terminal.waitFor("type a message and press Enter");
    await until(() => model.calls.length > 0);
    terminal.stdin.write(`${awaited}\n`);
    await terminal.waitFor(/The agent has your message[^]*As told/);
    assert.equal((await terminal.exited).code, 0);
    assert.match(model.calls[0].prompt, /made from the folder "web"/);
  });

  await t.step("`request steer` says that it arrived, or why it cannot", async () => {
    const radial = (...args: string[]) => machine.radial(args, { cwd: root });
    model.script = ({ body, results }) => {
      if (results.at(-1)?.includes("is recorded")) return { text: "Done." };
      return { run: body.includes("Be brief.") ? submit.answer("Because.") : "sleep 0.2" };
    };
    const id = await machine.ok(
      ["request", "create", "--goal", "Restyle it", "--type", "answer", "--body", "Why?"],
      { cwd: root },
    );
    refused(await radial("request", "steer", id, " "), /say what the agent should know/, 2);
    const sent = await radial("request", "steer", id, "Be", "brief.", "--wait", "2m");
    assert.match(sent.stderr, /The agent has your message/);
    assert.match(sent.stdout, /^at:\S+\n$/);
    await radial("request", "wait", id);
    assert.match((await radial("request", "show", id)).stdout, /steer,delivered\n.*Be brief\./);
    refused(await radial("request", "steer", id, "Again"), /no agent would read this.*is done/);
  });

  await t.step("a turn finds earlier work, and the daemon tells of its question", async () => {
    const told = join(machine.home, "told");
    await machine.ok(["notify", "add", "command", `cat >> ${shellWord(told)}`]);
    const ask = 'radial message post --body "$(radial search --type answer why | grep "^>")"';
    model.script = ({ results }) => results.length > 0 ? { text: "Done." } : { run: ask };
    const request = ["request", "create", "--goal", "Restyle it", "--type", "plan"];
    await machine.ok(request, { cwd: root });
    const { kind, body } = JSON.parse(
      await until(() => existsSync(told) && readFileSync(told, "utf8")),
    );
    assert.equal(kind, "question");
    assert.match(body, /^In a private space/);
    const inbox = await machine.json(["inbox"], { cwd: root });
    assert.equal(inbox.find(({ kind }) => kind === "question").summary, "> Why?");
  });
});
