import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../rig/temp.ts";
import { assertRefusal, foundTeam, NS, Person, pinOf, rows, uriOf, words } from "./team.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==",
  "base64",
);

Deno.test("threads, guests and pictures", async (t) => {
  const [{ alice, bob, space, project, goal }, agent, guest] = await Promise.all([
    foundTeam(),
    Person.loggedIn("b", "agent"),
    Person.loggedIn("a", "guest"),
  ]);
  await alice.ok`member add --actor ${agent.handle} --kind agent`;
  const request = await alice
    .ok`request create --goal ${goal} --type plan --assignee ${agent.handle}`;
  const question = await agent
    .ok`message post --re ${request} --body ${"Which scan?\nThere are two."}`;
  const unanswered = async () =>
    rows(await alice.ok`message list --goal ${goal} --unanswered`).map(([ref]) => ref);

  await t.step("a row has the ref, DID, time, flags and first line", async () => {
    const { createdAt } = await agent.record(question);
    assert.deepEqual(rows(await alice.ok`message list --goal ${goal}`), [
      [question, agent.did, createdAt, "question,unanswered", "Which scan?"],
    ]);
    assertRefusal(await alice.run`request wait ${request}`, /Which scan\?.*--parent/, 1);
    assert.deepEqual(rows(await alice.ok`inbox --offline`)[0].slice(0, 2), [question, "question"]);
  });

  await t.step("only a reply from someone other than the asker unparks the request", async () => {
    const own = await agent.ok`message post --goal ${goal} --parent ${question} --body Anyone?`;
    assert.deepEqual(await unanswered(), [question]);
    await alice.ok`message post --goal ${goal} --parent ${question} --body ${"The first."}`;
    assert.deepEqual(await unanswered(), []);
    const page = await alice.ok`goal show ${goal} --offline --limit 1`;
    assert.match(page, /2 earlier messages not shown\. Raise --limit.*\n.*\n +The first\./);
    assert.match(await alice.ok`goal show ${goal} --offline`, /Thread\n.*\n +Which scan\?/);
    assert.equal((await alice.json`request show ${request} --offline`).state, "open");

    const deep = await alice
      .ok`message post --parent ${own} --mention ${bob.handle} --mention ${agent.did} --body Look`;
    const { root, parent, mentions } = await alice.record(deep);
    assert.deepEqual([root, parent, mentions], [pinOf(question), pinOf(own), [bob.did, agent.did]]);
    assert.deepEqual(rows(await bob.ok`inbox`).map((row) => row.slice(0, 2)), [[deep, "mention"]]);
    const thread = await bob.json`message list --goal ${goal} --offline`;
    assert.deepEqual(thread.map((it) => [it.depth, it.inReplyTo]), [[0, undefined], [1, question], [
      1,
      question,
    ], [2, own]]);
    assert.equal(thread[0].body, "Which scan?\nThere are two.");
    assert.match(await bob.ok`message show ${thread[0].id} --offline`, /There are two\./);
  });

  await t.step(
    "a goal's thread has declines and messages on its artifacts, oldest first",
    async () => {
      await agent.ok`message post --decline ${request} --body ${"Not mine"}`;
      const open = await alice.ok`request create --goal ${goal} --type plan`;
      const plan = await bob.ok`artifact post --request ${open} --title Plan --body Text`;
      await alice.ok`message post --artifact ${plan} --body ${"On the plan"}`;
      assert.deepEqual(rows(await bob.ok`message list --goal ${goal}`).map((row) => row.slice(3)), [
        ["question", "Which scan?"],
        ["reply", "Anyone?"],
        ["reply", "The first."],
        ["reply", "Look"],
        ["question,declined", "Not mine"],
        ["-", "On the plan"],
      ]);
    },
  );

  await t.step(
    "a project has its own thread, and a reply stays on its parent's target",
    async () => {
      const own = await alice.ok`message post --project ${project} --body General`;
      assert.deepEqual(rows(await bob.ok`message list --project ${project}`).map(([ref]) => ref), [
        own,
      ]);
      await alice.refused(
        /thread|goal/,
        words`message post --goal ${goal} --parent ${own} --body x`,
      );
    },
  );

  await t.step("an agent's profiles are listed, and it cannot commission work", async () => {
    await agent.put(`${NS}agent`, { harness: "claude", artifactTypes: ["plan"] }, "main");
    assert.deepEqual(rows(await alice.ok`agent list`), [[
      agent.did,
      "main",
      "claude",
      "plan",
      "-",
      "-",
    ]]);
    assert.match(await alice.ok`agent show ${agent.did} --offline`, /main +claude +plan/);
    assert.match(await alice.ok`member show ${agent.did} --offline`, /kind: +agent/);
    await agent.refused(/human|agent/, words`request create --goal ${goal} --type plan`);
  });

  await t.step("a guest's comment counts only as the copy that a member blesses", async () => {
    const blessed = async () =>
      rows(await bob.ok`comment list --goal ${goal}`).map((row) => row[4]);
    await guest.refused(/member/, words`message post --goal ${goal} --body Hello`);
    const comment = await guest.ok`comment post --goal ${goal} --body ${"Fails on Safari"}`;
    assert.doesNotMatch(await alice.ok`goal show ${goal}`, /Safari/);
    assert.match(await alice.ok`comment show ${comment}`, /Fails on Safari/);
    const other = await alice.ok`goal create --title Other`;
    await alice.refused(/goal/, words`comment bless --goal ${other} --comment ${comment}`);

    const blessing = await alice.ok`comment bless --goal ${goal} --comment ${uriOf(comment)}`;
    assert.deepEqual((await alice.record(blessing)).comment, pinOf(comment));
    const rewritten = { ...await guest.record(comment), body: "Something else" };
    await guest.put(`${NS}message`, rewritten, uriOf(comment).split("/").at(-1));
    await alice.ok`space guest-comments --space ${space} --enabled false`;
    assert.deepEqual(await blessed(), ["Fails on Safari"]);

    await bob.refused(/admin/, words`comment retract --bless ${blessing}`);
    await bob.put(`${NS}retractBlessing`, {
      space: uriOf(space),
      goal: uriOf(goal),
      blessing: uriOf(blessing),
    });
    assert.match(await bob.ok`comment show ${blessing}`, /Fails on Safari/);
    await alice.ok`comment retract --bless ${blessing}`;
    assert.deepEqual(await blessed(), []);
  });

  await t.step("the guest-comments switch is an admin's, and stops nobody writing", async () => {
    await guest.ok`comment post --goal ${goal} --body ${"While it is off"}`;
    await bob.refused(/admin/, words`space guest-comments --enabled true`);
    await alice.ok`space guest-comments --enabled true`;
    assert.match(await bob.ok`space show`, /guest comments: +invited/);
  });

  await t.step("a link goes to the site that an admin chose, and joins the space", async () => {
    await bob.refused(/has no site/, words`space link`);
    await bob.refused(/admin/, words`space site https://bob.example`);
    for (const url of ["http://acme.example", "javascript:alert(1)", "https://acme.example/a)b"]) {
      await alice.refused(/not a site's address/, words`space site ${url}`, { code: 2 });
    }
    await alice.ok`space site ${" HTTPS://Acme.example/radial/index.html "}`;
    const link = await bob.ok`space link --goal ${goal}`;
    assert.match(link, /^https:\/\/acme\.example\/radial\/#\/did:plc:\w+\/\w+\/goals\/\w+$/);
    assert.equal(await bob.ok`space join ${link}`, space);
    await alice.ok`space site --clear`;
    await bob.refused(/has no site/, words`space link`);
  });

  await t.step("a picture goes to one PDS and comes back on another machine", async () => {
    const folder = tempDir({ "text.png": "not a picture" });
    const [text, picture, saved] = ["text.png", "in.png", "out.png"].map((name) =>
      join(folder, name)
    );
    writeFileSync(picture, PNG);
    await alice.refused(/text\.png/, words`image create --file ${text} --alt Words`);
    const image = await alice.ok`image create --file ${picture} --alt ${"A dot"}`;
    await bob.ok`image show ${image} --out ${saved}`;
    assert.deepEqual(readFileSync(saved), PNG);
    await bob.refused(/exists/, words`image show ${image} --out ${text}`);
    assert.deepEqual(rows(await bob.ok`image list --offline`)[0].slice(0, 3), [
      image,
      "image/png",
      `${PNG.length}`,
    ]);
  });
});
