import assert from "node:assert/strict";
import { join } from "node:path";
import { tempDir } from "../../rig/temp.ts";
import { assertRefusal, foundTeam, pinOf, rows, uriOf, words } from "./team.ts";

const FINDINGS = [{ severity: "error", body: "Racy", path: "a.ts", line: 3 }, {
  severity: "info",
  body: "Nice",
}];

Deno.test("requests, artifacts and reviews", async (t) => {
  const { alice, bob, goal } = await foundTeam();
  const files = tempDir({
    "plan.md": "\ufeffOne\r\nTwo\r\n\r\n  ",
    "empty.md": "\n",
    "pasted.json": '```json\n[\n  // First\n  {"severity": "Info", "body": "Nice",},\n]\n```\n',
    "cut.json": '[\n{"severity"',
    "findings.json": `\ufeff${JSON.stringify(FINDINGS, null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`,
    "severity.json": '[{"severity": "fatal", "body": "x"}]',
    "object.json": "{}",
    "binary.md": "PK\x03\x04\0\0",
    // Within the bound in characters, and over it in the bytes that the lexicon counts.
    "large.md": "é".repeat(250_001),
  });
  const file = (name: string) => join(files, name);
  const inbox = async (who: typeof alice) =>
    rows(await who.ok`inbox`).map((row) => row.slice(0, 2));
  const request = await alice
    .ok`request create --goal ${goal} --type plan --assignee ${bob.handle}`;
  const queued = await alice.ok`request create --type implementation --after ${request}`;
  const post = words`artifact post --request ${request}`;
  let v1 = "";

  await t.step("an assigned request is in the assignee's inbox", async () => {
    assert.deepEqual(await inbox(bob), [[request, "assigned"]]);
    assert.deepEqual(
      rows(await bob.ok`request list --offline --assignee @me`).map(([ref]) => ref),
      [request],
    );
  });

  await t.step("a title is required, not blank, and at most 200 characters", async () => {
    await bob.refused(/--title/, [...post, "--body", "x"], { code: 2 });
    await bob.refused(/title/, [...post, "--body", "x", "--title", "  "]);
    await bob.refused(/200/, [...post, "--body", "x", "--title", "x".repeat(201)]);
  });

  await t.step("a body file that is missing, not text or too large is refused", async () => {
    const withFile = (name: string) => [...post, "--title", "x", "--body-file", file(name)];
    await bob.refused(/absent\.md/, withFile("absent.md"));
    await bob.refused(/empty\.md is empty/, withFile("empty.md"));
    await bob.refused(/binary\.md.*text/, withFile("binary.md"));
    await bob.refused(/500,?000/, withFile("large.md"));
  });

  await t.step("only the assignee answers, and only a known type is requested", async () => {
    await alice.refused(/assigned/, [...post, "--title", "x", "--body", "x"]);
    await alice.refused(/plan/, words`request create --goal ${goal} --type pln`);
    await alice.refused(/empty/, words`request create --goal ${goal} --type plan --assignee ${""}`);
    await alice.refused(
      /no member's handle starts with "bobb\."/,
      words`request create --goal ${goal} --type plan --assignee bobb`,
      { code: 2 },
    );
    await alice.refused(
      /nobody\.b\.test/,
      words`request create --goal ${goal} --type plan --assignee nobody.b.test`,
    );
  });

  await t.step("`request wait` prints the result when it arrives from the other PDS", async () => {
    assertRefusal(await alice.run`request wait ${request} --timeout 200ms`, /timed out/, 1);
    await using waiting = await alice.machine.spawn("radial", words`request wait ${request}`);
    v1 = await bob.machine.ok([...post, "--title", "  The plan ", "--body-file", file("plan.md")]);
    assert.deepEqual(await waiting.exited, { code: 0, stdout: `${v1}\n`, stderr: "" });
  });

  await t.step("the title is trimmed, and a BOM and CRLF leave no trace", async () => {
    const { title, body } = await bob.record(v1);
    assert.deepEqual([title, body], ["The plan", "One\nTwo"]);
    assert.equal((await alice.run`artifact show ${v1} --raw --offline`).stdout, "One\nTwo\n");
    assert.deepEqual(await inbox(alice), [[v1, "review"]]);
  });

  await t.step("findings come from a JSON array", async () => {
    const review = words`review post --subject ${v1} --verdict request_changes --findings-file`;
    await alice.refused(/severity\.json.*severity/, [...review, file("severity.json")]);
    await alice.refused(/object\.json.*array/, [...review, file("object.json")]);
    await alice.refused(/cut\.json.*line 2/, [...review, file("cut.json")]);
    const pasted = await alice.machine.ok([...review, file("pasted.json")]);
    assert.deepEqual((await alice.record(pasted)).findings, [FINDINGS[1]]);
    const ref = await alice.machine.ok([...review, file("findings.json")]);
    assert.deepEqual((await alice.record(ref)).findings, FINDINGS);
    assert.match(await bob.ok`review show ${ref}`, /\[error\] a\.ts:3: Racy/);
    assert.deepEqual(rows(await bob.ok`review list --offline --goal ${goal}`).map(([ref]) => ref), [
      pasted,
      ref,
    ]);
  });

  await t.step(
    "`request revise` asks for the next version, whose approval meets --after",
    async () => {
      const again = await alice.ok`request revise ${v1} --assignee ${bob.did}`;
      const args = words`artifact post --request ${again} --title Better --body-file -`;
      const v2 = await bob.machine.ok(args, { input: "One\nThree\n" });
      assert.match(
        await alice.ok`artifact diff ${v2}`,
        /^--- plan-v1.*\n\+\+\+ plan-v2.*\n@@.*\n One\n-Two\n\+Three$/,
      );
      assert.match(await alice.ok`artifact diff ${request} ${again} --offline`, /-Two\n\+Three$/);
      const late = await bob.run`review post ${v1} --verdict approve`;
      assert.match(late.stderr, /The latest version is now v2\./);
      assert.match(await alice.ok`request show ${queued}`, /state: +waiting/);
      await alice.ok`review post ${v2} --verdict approve`;
      const { state, inputs } = await bob.json`request show ${queued}`;
      assert.deepEqual([state, inputs], ["open", [pinOf(v2)]]);
      assert.match(await bob.ok`artifact show ${v1} --offline`, /version: +1 of 2[^]*Racy/);
    },
  );

  await t.step("a request is retracted by its author or an admin", async () => {
    await bob.refused(/admin/, words`request retract --request ${queued}`);
    const own = await bob.ok`request create --goal ${goal} --type plan`;
    await alice.ok`request retract --request ${own}`;
    assertRefusal(await bob.run`request wait ${own}`, /retracted/, 1);
  });

  await t.step("a living document gains versions, and an append-only one never does", async () => {
    const write = async (type: string) => {
      const request = await alice.ok`request create --project app --type ${type}`;
      return alice.ok`artifact post --request ${request} --title ${type} --body Text`;
    };
    const twice = async (type: string) => (await write(type), write(type));
    const [, adr] = await Promise.all([twice("glossary"), twice("adr")]);
    const listed = rows(await bob.ok`artifact list --project app`).map((row) =>
      `${row[1]} v${row[2]}`
    );
    assert.deepEqual(listed.sort(), ["adr v1", "adr v1", "glossary v2", "plan v2"]);
    await alice.refused(/append-only/, words`request revise ${adr}`);
    await alice.refused(/project/, words`request create --goal ${goal} --type adr`);
  });

  await t.step(
    "an artifact with no title is listed by its body, and a stale pin is refused",
    async () => {
      const { title: _, ...untitled } = await bob.record(v1);
      await bob.put(
        untitled.$type,
        { ...untitled, body: "# From the body\nMore" },
        uriOf(v1).split("/").at(-1),
      );
      assert.equal((await alice.json`artifact show ${uriOf(v1)}`).title, "From the body");
      await alice.refused(/version|rewritten/, words`review post ${v1} --verdict approve`);
    },
  );
});
