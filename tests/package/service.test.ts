import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { addMember } from "../../core/actions/member.ts";
import { openWebApp } from "../../scripts/package/smoke.ts";
import { scenario, startTeam } from "../daemon/team.ts";
import { createAccount } from "../../rig/accounts.ts";
import { Child } from "../../rig/child.ts";
import { startGitServer } from "../../rig/git.ts";
import { provideHarness } from "../../rig/harnesses.ts";
import { Machine } from "../../rig/machine.ts";
import { quote, shell, startModel, submit } from "../../rig/model.ts";
import { rig, rigEnv } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { bootDebian } from "./debian.ts";
import { assertLintianPasses } from "./lintian.ts";
import { packageAs } from "./packages.ts";

const FINGERPRINT =
  "find /etc/radial/ /var/lib/radial/profiles -type f | sort | xargs -I{} sh -c " +
  "'sha256sum {}; stat -c %U:%a {}'";

scenario("the .deb, in a clean Debian under systemd", async (t) => {
  const deb = await packageAs("deb");
  const engine = rig().dockerHost.replace("unix://", "");
  await using debian = await bootDebian([`${deb}:/srv/radial.deb`, `${engine}:/run/docker.sock`]);
  const { ok, shared } = debian;
  await using git = await startGitServer();
  const { url: gitUrl } = await git.createRepository({ "README.md": "A sample.\n" });
  await using team = await startTeam({ gitUrl });
  await using model = await startModel(shell(() => [submit.artifact("Plan", "Steps")]));
  const agent = await createAccount("b");
  await addMember(team.alice, { did: agent.did, kind: "agent", role: "member" });

  const journal = () => ok("journalctl --unit radiald --output cat");
  const ready = async (starts: number) => {
    let log = "";
    const started = async () => (log = await journal()).split("daemon is ready").length > starts;
    await until(started, { what: () => `the service:\n${log}` });
  };
  const turns = async () => JSON.parse(await ok("radiald turn list --json", "member"));

  await t.step("installs, with a unit that systemd accepts", async () => {
    assert.equal((await debian.run("command -v deno || command -v node")).stdout, "");
    // The rig's engine is outside the root, and must find what it mounts at the same real path.
    await ok(`chmod 755 ${shared}; mkdir -m 700 ${shared}/data; mkdir ${shared}/lib
      ln -s ${shared}/data /var/lib/radial; ln -s ${shared}/lib /usr/lib/radial
      groupadd --non-unique --gid ${statSync(engine).gid} docker
      dpkg --install /srv/radial.deb
      chown radial:radial ${shared}/data
      useradd --create-home --groups radial member; useradd --create-home stranger`);
    const verified = await debian.run(
      "systemd-analyze verify --man=no radiald.service radial-peer.service",
    );
    assert.deepEqual(verified, { code: 0, stdout: "", stderr: "" });
    assert.equal(await ok("stat -c %U:%a /etc/radial/radiald.env"), "radial:600");
  });

  const running = await t.step("runs a plan turn as the service user", async () => {
    // Its files are links to those of other tests, and so keep their owner.
    await provideHarness(`${shared}/data`, "claude");
    await ok(`find ${shared}/data/tool* -type d -exec chown radial:radial {} +
      chown radial:radial ${shared}/data/tool-receipts/*`);
    const { DOCKER_HOST: _, ...variables } = { ...rigEnv(), ...model.env };
    const lines = Object.entries(variables).map(([name, value]) => ` ${name} = "${value}" \r\n`);
    await ok(`printf %s ${quote(lines.join(""))} >>/etc/radial/radiald.env
      echo ${agent.password} | radial-service radiald init --identifier ${agent.handle} \
        --password-stdin --types plan --space ${team.space} --repo ${gitUrl} --publish`);
    assert.match(await ok("radial-service radiald doctor"), /from the default socket/);
    await ok("systemctl enable --now radiald || { journalctl --unit radiald >&2; false; }");
    await ready(1);
    const { result } = await team.reaches(await team.ask({ assignee: agent.did }), "done");
    assert.equal(team.index.artifact(result.uri).title, "Plan");
    const pid = "$(systemctl show --value --property MainPID radiald)";
    assert.equal(await ok(`stat -c %U /proc/${pid}`), "radial");
  });

  assert.ok(running, "the remaining steps need the service");

  await t.step("lets the group control turns, but not read credentials", async () => {
    model.script = () => ({ hang: true });
    const reach = (id: number, state: string) =>
      until(async () => (await turns()).some((turn) => turn.id === id && turn.state === state));
    await team.ask({ assignee: agent.did });
    await reach(2, "running");
    assert.match(await ok("radiald turn logs 1", "member"), /Plan/);
    await ok("radiald turn cancel 2", "member");
    await reach(2, "cancelled");

    const env = Object.entries(rigEnv()).map(([name, value]) => `${name}=${value}`).join(" ");
    const web = `exec env ${env} radial web --port 0 --no-open`;
    const app = await openWebApp(new Child(debian.command(web, "member")));
    await app.call("retryTurn", { id: 2 });
    await reach(3, "running");
    await app.call("cancelTurn", { id: 3 });
    await reach(3, "cancelled");
    assert.deepEqual((await app.call("turns", { limit: 5 })).map(({ id }) => id), [3, 2, 1]);

    const pid = await ok("systemctl show --value --property MainPID radiald");
    for (const path of ["/etc/radial/radiald.env", "/var/lib/radial/.", `/proc/${pid}/environ`]) {
      assert.match((await debian.run(`cat ${path}`, "member")).stderr, /Permission denied/);
    }
    assert.match((await debian.run("/usr/sbin/radial-service env", "member")).stderr, /only root/);
    assert.match((await debian.run("radiald status", "stranger")).stderr, /no daemon/i);
  });

  await t.step("can be a peer with no agent in place of the daemon", async () => {
    const founder = new Machine();
    await founder.ok(["identity", "create"]);
    await founder.ok(["space", "create", "--private", "Skunkworks"]);
    await using serving = await founder.spawn("radial", ["private", "serve"]);
    await serving.waitFor("Serving");
    const ticket = await founder.ok(["invite", "--kind", "agent"]);
    await ok(`radial-service radial join --profile peer --name Peer ${ticket}
      systemctl start radial-peer`);
    const states = async () =>
      (await founder.json(["private", "status"])).devices.map(({ state }) => state).join();
    await until(async () => await states() === "serving,serving");
    await ok("systemctl start radiald; ! systemctl is-active radial-peer");
    await ready(2);
  });

  await t.step("keeps settings and data through a reinstall and a removal", async () => {
    const before = await ok(FINGERPRINT);
    await ok("dpkg --install /srv/radial.deb");
    await ready(3);
    assert.equal(await ok(FINGERPRINT), before);
    assert.equal((await turns()).at(-1).state, "done");

    // dpkg would remove the link itself, which is no part of an ordinary install.
    await ok(`systemctl stop radiald; rm /var/lib/radial; cp -a ${shared}/data /var/lib/radial
      dpkg --remove radial; test ! -e /usr/bin/radiald`);
    assert.equal(await ok(FINGERPRINT), before);
    await ok(
      "dpkg --purge radial; test ! -e /etc/radial; test -s /var/lib/radial/daemon/ledger.db",
    );
    assert.doesNotMatch(await journal(), /Failed with result/);
  });

  await t.step("has no error that lintian knows", () => assertLintianPasses(deb));
});
