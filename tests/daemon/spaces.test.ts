import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { addMember } from "../../core/actions/member.ts";
import { OPERATOR_PROFILE } from "../../rig/operator.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";
import { scenario, startTeam } from "./team.ts";

/** A way to the rig's engine that the test can cut without touching the engine. */
async function engineRelay() {
  const path = join(tempDir(), "engine.sock");
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: rig().dockerHost.replace("unix://", ""), allowHalfOpen: true });
    for (const socket of [client, engine]) sockets.add(socket.on("error", () => {}));
    client.pipe(engine).pipe(client);
  });
  const open = () => once(server.listen(path), "listening");
  const cut = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  await open();
  return { host: `unix://${path}`, open, cut, [Symbol.dispose]: cut };
}

scenario("one daemon with two spaces and two profiles", async (t) => {
  using engine = await engineRelay();
  await using second = await startTeam();
  await using first = await startTeam();
  const bot = await first.operator({ env: { DOCKER_HOST: engine.host } });
  await addMember(second.alice, { did: bot.did, kind: "agent", role: "member" });
  const profile = (artifactTypes: string[], there: string[]) => ({
    ...{ harness: "claude", identity: OPERATOR_PROFILE, artifactTypes },
    scopes: [{ space: second.space, artifactTypes: there }],
  });
  const config = {
    profiles: { planner: profile(["plan"], []), spare: profile([], ["plan"]) },
    run: {
      ...{ spaces: [first.space, second.space], pollMs: 300, attempts: 1, sandbox: { warm: 0 } },
      allowedHosts: [{ host: first.prompter.url }],
      repos: [first, second].map(({ space, repository }) => (
        { space, url: repository.path, publish: true }
      )),
    },
  };
  writeFileSync(bot.configFile, JSON.stringify(config));
  await bot.start();

  await t.step("each space's requests go to the profile that takes them there", async () => {
    for (const [team, profile] of [[first, "planner"], [second, "spare"]] as const) {
      const request = await team.ask();
      await team.reaches(request, "done");
      assert.equal((await team.turnIn(bot, request, "done")).profile, profile);
    }
  });

  await t.step("an engine outage costs no attempt, and nothing is claimed during it", async () => {
    first.hold();
    const request = await first.ask();
    await first.cue(request);
    engine.cut();
    await first.turnIn(bot, request, "stopped");
    await first.sees(() => first.index.request(request.uri)!.claims.every((c) => c.released));
    assert.equal((await bot.control.status()).faults.length, 1);
    await engine.open();
    (await first.cue(request, 2)).run();
    assert.equal((await first.reaches(request, "done")).claims.length, 2);
  });
});
