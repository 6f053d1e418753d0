// Kept work, attachments and steering, where they meet the setup cache and the repository's hooks.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { attachNow } from "../../core/actions/attach.ts";
import { steerRequest } from "../../core/actions/steer.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { shellHarness } from "../../rig/model-harness.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { open } from "../harness/site.ts";
import { openWorkshop } from "../turn/workshop.ts";

const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "sh tools/hook.sh" }] }] };
const FILES = {
  "app.lock": "one\n",
  ".claude/settings.json": JSON.stringify({ hooks }),
  "tools/hook.sh": "echo base > /tmp/hook-ran\n",
};

Deno.test("what a turn is given stays with its request", async (t) => {
  await using shop = await openWorkshop(FILES, { setup: "true" });
  await using model = await startModel();
  const claude = await open("claude", model.env);
  const { dataDir } = shop.place.runner;
  const store = new KeptStore({ dataDir, days: 7, totalMb: 100, log: assert.fail });
  const files = { fetch: () => Promise.resolve(Buffer.from("the log's text\n")) };
  let turns = 0;
  const attempt = (request, harness) =>
    shop.turn(request, harness, { files, kept: { store, turn: ++turns, profile: "bot" } });
  const ref = { $link: "bafkreihdwdcefgh4dqkjv67uzcmw7ojee6xedzdetojuzjevtenxquvyku" };
  shop.alice.bus.putBlob = (_, { length: size }, mimeType) =>
    Promise.resolve({ $type: "blob", ref, mimeType, size });
  const attach = (name) => attachNow(shop.alice, [{ name, bytes: Buffer.from(name) }]);

  const request = await shop.request("implementation");
  await t.step("an attachment does not enter the setup cache", async () => {
    const { body } = await attach("first.log");
    const listing = 'echo "has [$(ls ~/attachments)]"';
    const own = await attempt(await shop.request("plan", { body }), shellHarness(listing));
    assert.match(own.log, /has \[first.log\]/);
    const edit = "echo 'echo edited > /tmp/hook-ran' > tools/hook.sh";
    const push = "touch pushed; git add pushed; git commit -qm Pushed; git push -q origin HEAD";
    const other = await attempt(request, shellHarness(`${listing}; ${push}; ${edit}`));
    assert.match(other.log, /came from the cache[^]*has \[\]/);
  });

  let steer;
  const steps = [
    "cat /tmp/hook-ran tools/hook.sh",
    "cat ~/attachments/second.log",
    'radial artifact submit --unchanged --body "It is all there."',
    submit.implementation("Done", "At last."),
  ];
  const script = shell(() => steps);
  model.script = async (call) => {
    steer ??= await steerRequest(shop.alice, { request, ...await attach("second.log") });
    if (call.step === 1) {
      return { run: `until [ -e ~/attachments/second.log ]; do sleep 0.1; done; ${steps[1]}` };
    }
    return script(call);
  };
  const { outcome, describe } = await attempt(request, claude);
  assert.equal(outcome.kind, "submitted", describe);
  const { results, body } = model.calls.findLast(({ step }) => step === 3)!;

  await t.step("a hook runs as the base has it, whatever the kept work did to it", () => {
    assert.match(results[0], /^base\necho edited/);
  });
  await t.step("a steering message's file arrives, and the result says that it was seen", () => {
    assert.match(results[1], /the log's text/);
    assert.ok(body.includes("/home/radial/attachments/second.log"));
    const { saw } = shop.index.artifact(shop.resultOf(request).uri)!;
    assert.ok(saw.some(({ uri }) => uri === steer.uri));
  });
  await t.step("work that an earlier attempt pushed cannot be called unchanged", () => {
    assert.match(results[2], /pushed and never handed in/);
  });
  await store.close();
});
