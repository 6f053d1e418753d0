import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { IMAGE_PROGRAMS } from "../../daemon/image/contents.ts";
import { docker } from "../../rig/docker.ts";

Deno.test("the turn image gives any user its tools in a login shell", async () => {
  const script = `set -e; for tool in ${[...IMAGE_PROGRAMS].join(" ")} jq; do $tool --version; done
    ip -V; ssh -V`;
  const terminal = new PassThrough();
  const printed = text(terminal);
  const [{ StatusCode }] = await docker().run(DEFAULT_IMAGE, ["bash", "-lc", script], terminal, {
    User: "4321",
    HostConfig: { AutoRemove: true, NetworkMode: "none" },
  });
  const output = await printed;
  assert.equal(StatusCode, 0, output);
});
