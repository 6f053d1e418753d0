import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";
import { shell, startModel, submitFor } from "../../rig/model.ts";
import { attachNow } from "../../core/actions/attach.ts";
import { open } from "../harness/site.ts";
import { openWorkshop } from "./workshop.ts";

const PATH = "/home/radial/attachments/shot.png";
const VIEWERS = {
  claude: { name: "Read", input: { file_path: PATH } },
  codex: { name: "view_image", input: { path: PATH } },
  pi: { name: "read", input: { path: PATH } },
};

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

/** Grey, 16 pixels square. */
const PICTURE = Buffer.concat([
  Buffer.from("89504e470d0a1a0a", "hex"),
  chunk("IHDR", Buffer.from("00000010000000100800000000", "hex")),
  chunk("IDAT", deflateSync(Buffer.alloc(17 * 16))),
  chunk("IEND", Buffer.alloc(0)),
]);

Deno.test("each harness shows its model an attached picture", async (t) => {
  await using shop = await openWorkshop();
  await using model = await startModel();
  const ref = { $link: "bafkreihdwdcefgh4dqkjv67uzcmw7ojee6xedzdetojuzjevtenxquvyku" };
  shop.alice.bus.putBlob = (_, { length: size }, mimeType) =>
    Promise.resolve({ $type: "blob", ref, mimeType, size });
  const { body } = await attachNow(shop.alice, [{ name: "shot.png", bytes: PICTURE }]);
  const files = { fetch: () => Promise.resolve(PICTURE) };

  for (const [name, tool] of Object.entries(VIEWERS)) {
    await t.step(name, async () => {
      const rest = shell(() => ["", submitFor("plan")]);
      model.script = (call) => call.step === 0 ? { tool } : rest(call);
      const request = await shop.request("plan", { body });
      const { outcome, describe } = await shop.turn(request, await open(name, model.env), {
        files,
      });
      assert.equal(outcome.kind, "submitted", describe);
      const { prompt, body: sent } = model.calls.findLast(({ step }) => step === 1)!;
      assert.ok(prompt.includes(`"${PATH}" (a picture)`));
      assert.match(sent, /"type":"(input_)?image(_url)?"/, describe);
    });
  }
});
