// One request goes through every way of ending. Each attempt looks for the work of the one before.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { postMessage } from "../../core/actions/message.ts";
import { isLive } from "../../core/claims/lease.ts";
import { docker } from "../../rig/docker.ts";
import { git } from "../../rig/git.ts";
import { submit } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { containersOf, scenario, startTeam } from "../daemon/team.ts";
import { find, leave } from "./marks.ts";

scenario("however a turn ends, the next attempt has its work", async (t) => {
  await using team = await startTeam();
  const { alice, machine } = team;
  const bot = await team.operator({ machine, run: { attempts: 20, claims: { leaseMs: 5000 } } });
  await bot.start();
  team.hold();
  const request = await team.ask({ type: "implementation" });
  const logOf = async (turn = request.uri) =>
    (await Array.fromAsync(bot.control.log(turn))).map(({ text }) => text).join("\n");

  let attempts = 0;
  let before: { name: string; told: RegExp } | undefined;
  /** Runs the next attempt until it has left its work, and then `rest`. */
  async function attempt(name: string, told: RegExp, rest = "sleep 600") {
    const looking = before ? `cat; ${find(before.name)}` : "true";
    (await team.cue(request, ++attempts)).run(`${looking}; ${leave(name)}; ${rest}`);
    const { id } = await team.sees(async () => {
      const [turn] = await bot.control.turns({ request: request.uri })
        .then((turns) => turns.filter(({ startupMs }) => startupMs).slice(-attempts));
      return turn && (await logOf(`${turn.id}`)).includes(`left ${name}`) && turn;
    });
    if (before) {
      assert.match(await logOf(`${id}`), new RegExp(`^found ${before.name}$`, "m"));
      assert.match(await logOf(`${id}`), before.told);
    }
    before = { name, told };
    return `${id}`;
  }
  async function checkedOut(turn: string, name: string) {
    const directory = join(tempDir(), "work");
    const { code, stderr } = await machine.radiald(["turn", "checkout", turn, directory]);
    assert.equal(code, 0, stderr);
    assert.equal(await git(directory, "log", "-1", "--format=%s"), name);
    assert.match(await git(directory, "diff"), new RegExp(`^\\+${name}$`, "m"));
    assert.equal(readFileSync(join(directory, `new-${name}`), "utf8"), `${name}\n`);
  }

  await t.step("a question, and the operator can have the work meanwhile", async () => {
    const turn = await attempt("question", /ended with your question/, submit.question("Which?"));
    const { question } = await team.reaches(request, "parked");
    await team.sees(async () => (await containersOf(bot)).length === 0);
    await checkedOut(turn, "question");
    await postMessage(alice, { parent: question, body: "That one." });
  });

  await t.step("a refused push, which is given as the cause", async () => {
    const push = "git push origin HEAD:main; exit 0";
    await attempt("refused", /> its push was refused: this turn may push only/, push);
  });

  await t.step("a cancellation", async () => {
    const turn = await attempt("cancelled", /the operator cancelled it/);
    assert.match((await machine.radiald(["turn", "checkout", turn])).stderr, /is running/);
    await bot.control.cancel(turn);
    await team.waitOf(bot, request, /cancelled/);
    await bot.control.retry(turn);
  });

  await t.step("SIGKILL of the container", async () => {
    await attempt("container", /the harness was killed: the sandbox's container was killed/);
    const [{ Id }] = await team.sees(async () => {
      const containers = await containersOf(bot);
      return containers.length === 1 && containers;
    });
    await docker().getContainer(Id).kill();
  });

  await t.step("SIGKILL of the daemon", async () => {
    await attempt("daemon", /the daemon died/);
    await bot.daemon.stop("SIGKILL");
    await bot.start();
  });

  await t.step(
    "SIGKILL of the daemon, with the work checked out before it starts again",
    async () => {
      const turn = await attempt("down", /the daemon died/);
      await bot.daemon.stop("SIGKILL");
      await checkedOut(turn, "down");
      await bot.start();
    },
  );

  await t.step("a sleep past the lease, after which the same turn goes on", async () => {
    const push = 'until [ -e ../go ]; do sleep 0.1; done; git fetch -q && echo "fetched"; exit 1';
    const turn = await attempt("asleep", /exited with code 1/, push);
    const latest = () => team.index.request(request.uri)!.claims.findLast((c) => !c.released)!;
    bot.daemon.kill("SIGSTOP");
    try {
      await team.sees(() => !isLive(latest(), Date.now()));
    } finally {
      bot.daemon.kill("SIGCONT");
    }
    await team.sees(async () => /the turn goes on/.test(await logOf(turn)));
    await team.sees(() => isLive(latest(), Date.now()));
    const [{ Id }] = await containersOf(bot);
    await (await docker().getContainer(Id).exec({ Cmd: ["touch", "/work/go"] })).start({});
    await team.sees(async () => /^fetched$/m.test(await logOf(turn)));
  });

  await t.step("a shutdown", async () => {
    await attempt("shutdown", /the daemon shut down/);
    await bot.stop();
    await bot.start();
  });

  await t.step("nothing was published until the last attempt pushed it all", async () => {
    assert.equal(
      await git(team.repository.path, "branch", "--format=%(refname)"),
      "refs/heads/main",
    );
    await attempt("last", /./, submit.implementation("Done", "At last."));
    const { result } = await team.reaches(request, "done");
    const { commit } = team.index.artifact(result!.uri)!;
    assert.equal(await git(team.repository.path, "show", `${commit}:new-question`), "question");
  });
});
