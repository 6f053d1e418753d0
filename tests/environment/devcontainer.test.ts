// The official CLI, from npm, builds on the turn image, since the rig reaches no image registry.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { HARNESS_SOURCES } from "../../daemon/harness/sources.ts";
import { docker } from "../../rig/docker.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { openWorkshop } from "../turn/workshop.ts";

const CONFIG = ".devcontainer/devcontainer.json";

Deno.test("a devcontainer", async (t) => {
  const host = tempDir({ secret: "of the host" });
  const files = {
    [CONFIG]: "// A comment\n" + JSON.stringify({
      build: { dockerfile: "Dockerfile", args: { WORD: "${localEnv:HOME:default}" } },
      initializeCommand: `touch ${host}/ran`,
      mounts: [`source=${host},target=/host,type=bind`],
      privileged: true,
      remoteEnv: { GREETING: "$(hi) ${localEnv:HOME}${containerEnv:LANG}" },
      postCreateCommand: "echo created >/tmp/made",
    }),
    ".devcontainer/Dockerfile": `FROM ${DEFAULT_IMAGE}\nUSER root\nARG WORD
      RUN echo $WORD >/built && echo ${host} >/unique`,
  };
  const { DOCKER_HOST, PATH } = process.env;
  const env = { DOCKER_HOST, PATH, HOME: tempDir(), ...wayOut() };
  await using shop = await openWorkshop(files, {}, { env });
  const turn = async (script, name?) =>
    (await shop.turn(await shop.request("plan"), {
      ...shellHarness(script),
      source: HARNESS_SOURCES[name],
    })).log;
  const REPORT = 'echo saw $(cat /built /tmp/made /host/secret 2>/dev/null) "$GREETING" end';

  await t.step("is not used without consent", async () => {
    assert.match(await turn(REPORT), /saw +end/);
  });

  shop.settings.repos[0].devcontainer = true;
  await t.step("gets nothing of the host's, and is given the harness that it lacks", async () => {
    const log = await turn(`${REPORT}; which codex; codex --version`, "codex");
    const image = shop.place.environments.likelyImage(shop.project.uri);
    // After a failed build this would be the turn image, which other tests share.
    assert.match(image, /^radial-devcontainer:/, log);
    await docker().getImage(image).remove({ force: true });
    assert.match(log, /without its initializeCommand, mounts, privileged/);
    assert.match(log, /saw default created \$\(hi\) C.UTF-8 end/);
    assert.match(log, /\/opt\/radial\/tools\/codex-.*\ntext codex-cli \d/);
    assert.ok(!existsSync(join(host, "ran")));
  });

  await t.step("that cannot be built is named, and the turn goes on without it", async () => {
    for (
      const [config, cause] of [
        [{ build: { dockerfile: "Dockerfile", context: "../.." } }, /outside the repository/],
        [{ dockerComposeFile: "compose.yml" }, /Docker Compose/],
        [{ build: { dockerfile: "Host" } }, /asks for the host's network/],
        [{ build: { dockerfile: "Broken" } }, /the build failed: .*(code|non-zero)/],
      ]
    ) {
      await shop.remote.commit({
        [CONFIG]: JSON.stringify(config),
        ".devcontainer/Host": "RUN --network=host true",
        ".devcontainer/Broken": `FROM ${DEFAULT_IMAGE}\nRUN false`,
      });
      const log = await turn(REPORT);
      assert.doesNotMatch(log, /npm notice/);
      assert.match(log, /devcontainer.json is not used[^]*saw +end/);
      assert.match(log, cause);
    }
  });
});
