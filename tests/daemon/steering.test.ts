import assert from "node:assert/strict";
import { steerRequest } from "../../core/actions/steer.ts";
import { scenario, startTeam } from "./team.ts";

scenario(
  "a message from another machine is read before the result, and its sender sees that",
  async () => {
    await using team = await startTeam();
    const { alice, index, prompter } = team;
    const bot = await team.operator();
    await bot.start();
    const steered = Promise.withResolvers();
    prompter.onCue = async ({ request: uri, run }) => {
      steered.resolve(await steerRequest(alice, { request: { uri }, body: "Use tabs." }));
      // A shell takes no messages, so the refusal carries this one. It becomes the plan.
      const hand = "radial artifact submit --title Plan --body-file /tmp/said";
      run(
        `echo none > /tmp/said; for try in 1 2 3; do ${hand} 2> /tmp/new && break; ` +
          "cp /tmp/new /tmp/said; done",
      );
    };
    const { result } = await team.reaches(await team.ask({ assignee: bot.did }), "done");
    assert.match(index.artifact(result!.uri)!.body, /nothing was handed in[^]*> Use tabs\./);
    const { uri } = await steered.promise;
    await team.sees(() => index.message(uri)!.flags.includes("delivered"));
  },
);
