import assert from "node:assert/strict";
import * as fc from "fast-check";
import { closeGoal } from "../../core/actions/goal.ts";
import { editMessage, postMessage } from "../../core/actions/message.ts";
import { SpaceRules } from "../../core/fold/folding.ts";
import { gistOf, outlineOf, sameText } from "../../core/fold/outline.ts";
import { foldTarget } from "../../core/fold/target.ts";
import { showGoal } from "../../core/operations/read/goals.ts";
import { nextTid } from "../../core/records/tid.ts";
import { kindOf, recordUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { readOutlines } from "../../core/replica/remarks.ts";
import { foldedMessages, latestMessages } from "../../core/replica/targets.ts";
import { Texts } from "../../core/replica/texts.ts";
import { finalRecords, historyOf, steps } from "./history.ts";
import { cidOf, did, scratchReplica, SPACE, startTeam } from "./team.ts";

const PEOPLE = ["founder", "ann", "ben", "bot", "cog", "stranger"].map(did);
const PADDING = "\n" + "more ".repeat(1000);
const plain = (value) => JSON.parse(JSON.stringify(value ?? null));

/** The same records, half of them with a long text, and remarks under the first goal. */
function lengthened(records, dice) {
  const goal = records.find(({ uri }) => kindOf(uri) === "goal")?.uri;
  const all = records.map((record, at) => {
    const { body } = record.value;
    const long = typeof body === "string" && at % 2;
    return long ? { ...record, value: { ...record.value, body: body + PADDING } } : record;
  });
  for (const [who, time, parent, root] of goal ? dice : []) {
    const messages = all.filter(({ uri }) => kindOf(uri) === "message");
    const ref = (n) => n % 3 ? undefined : messages[n % (messages.length + 1)];
    const value = plain(typed("message", {
      space: SPACE,
      goal,
      body: `remark ${all.length}`,
      parent: ref(parent) && { uri: ref(parent).uri, cid: ref(parent).cid },
      root: ref(root) && { uri: ref(root).uri, cid: ref(root).cid },
      // The last member writes only early on, and the others mostly after the work.
      createdAt: new Date(Date.UTC(2026, 0, 1) + time % (who % 6 === 2 ? 60 : 300)).toISOString(),
    }));
    const uri = recordUri(PEOPLE[who % 6], "message", `r${all.length}`);
    all.push({ uri, cid: cidOf(value), rev: nextTid(), value });
  }
  return all;
}

Deno.test("a fold of outlines and a few remarks equals the fold of every whole record", () => {
  const remarks = fc.array(fc.array(fc.nat(9999), { minLength: 4, maxLength: 4 }), {
    minLength: 130,
    maxLength: 160,
  });
  let omitted = 0;
  fc.assert(
    fc.property(steps.map(historyOf).map(finalRecords), remarks, (history, dice) => {
      using replica = scratchReplica();
      const { index, db } = replica;
      replica.apply({ puts: lengthened(history, dice) }, problemWith);
      const rules = new SpaceRules(index.space());
      const read = (part) =>
        plain(new Texts(db).attach(readOutlines(db, [part], rules.roster.dids())));
      for (const { uri } of index.goals()) {
        const whole = foldTarget(
          rules,
          uri,
          read(uri),
          (it) => foldTarget(rules, it, read(it)).view,
        );
        const { messages } = whole.view;
        const target = index.target(uri);
        assert.deepEqual(plain(latestMessages(target, 50)), {
          messages: plain(messages.slice(-50)),
          total: messages.length,
        });
        for (const message of foldedMessages(target)) {
          assert.deepEqual(plain(message), plain(messages.find((it) => it.uri === message.uri)));
        }
        omitted += messages.length - foldedMessages(target).length;
        assert.deepEqual(plain(target), plain(whole.view));
        const listed = db.json("SELECT json FROM inbox WHERE part = ? ORDER BY rowid", [uri]);
        assert.deepEqual(listed, plain(whole.inbox));
        const open = plain(index.requests()).filter((it) => it.target === uri);
        assert.deepEqual(open, plain(whole.view.requests));
      }
    }),
    { seed: 20270102, numRuns: 20 },
  );
  assert.ok(omitted > 100, "the folds left remarks out");
});

Deno.test("a stand-in has the gist of its text, and equals only that text", () => {
  const piece = fc.constantFrom("\n", " ", "@ann", "# ", "word", "x".repeat(400), "\r\n", "é😀");
  const text = fc.array(piece, { maxLength: 8 }).map((all) => all.join("") + " ".repeat(5000));
  const standIn = (body) => {
    const record = { uri: "at://a/b/c", cid: nextTid(), kind: "artifact", value: { body } };
    return outlineOf(record, JSON.stringify(record)).value.body;
  };
  fc.assert(
    fc.property(text, text, (a, b) => {
      assert.ok(standIn(a).length < 1000);
      assert.equal(gistOf(standIn(a)), gistOf(a));
      assert.equal(gistOf(a).trim() === "", a.trim() === "");
      assert.equal(gistOf(a).includes("@"), a.includes("@"));
      assert.ok(sameText(standIn(a), standIn(a)) && sameText(a, standIn(a)));
      assert.equal(sameText(standIn(a), standIn(b)), a === b);
    }),
    { seed: 20270102, numRuns: 60 },
  );
});

Deno.test("posting, closing, searching and the first page read no earlier text", async () => {
  using team = await startTeam();
  const { index, replica, goal } = team;
  const posted = [];
  for (let n = 0; n < 70; n++) {
    const mentions = n % 10 ? undefined : [did("ben")];
    const input = { target: goal, body: `note ${n}${PADDING}`, mentions };
    posted.push(await postMessage(team.as("ann"), input));
  }
  index.matches(["note"], {}, 1);
  // Text that does not parse shows whether anything reads it.
  for (const { uri } of posted.slice(0, 35)) {
    replica.db.run("UPDATE records SET stored = '{' WHERE uri = ?", [uri]);
  }
  await postMessage(team.as("ben"), { target: goal, body: "zebra", parent: posted[0] });
  await closeGoal(team.as("ann"), { goal });
  const page = plain(showGoal.run({ index, nameOf: String }, { goal }));
  assert.equal(page.earlierMessages, 41);
  assert.equal(page.goal.counts.messages, 71);
  assert.deepEqual(page.messages.slice(-2).map(({ body }) => body), [`note 69${PADDING}`, "zebra"]);
  assert.equal(index.inbox(did("ben")).length, 6);
  assert.equal(index.matches(["zebra"], {}, 5).length, 1);
  assert.throws(() => index.message(posted[1].uri).body, SyntaxError);
});

Deno.test("a view keeps its own text after a rewrite, and no text passes for a stand-in", async () => {
  using team = await startTeam();
  const message = await postMessage(team.as("ann"), { target: team.goal, body: `old${PADDING}` });
  const before = team.index.message(message.uri);
  const forged = `\uffff${JSON.stringify({ ...message, path: ["body"], gist: "" })}`;
  for (const body of [`new${PADDING}`, forged, "\uffff{"]) {
    await editMessage(team.as("ann"), { message: { uri: message.uri }, body });
    assert.equal(team.index.message(message.uri).body, body);
  }
  assert.equal(before.body, `old${PADDING}`);
});

Deno.test("records stored by an older Radial are outlined when it next folds", async () => {
  using team = await startTeam();
  const { db } = team.replica;
  await postMessage(team.as("ann"), { target: team.goal, body: `old${PADDING}` });
  db.exec("DELETE FROM outlines; UPDATE records SET remark = NULL; UPDATE space SET fold = 1");
  team.replica.settle();
  const count = (from) => db.get(`SELECT count(*) AS n FROM ${from}`).n;
  assert.deepEqual([count("outlines"), count("records WHERE remark NOT NULL")], [1, 1]);
});
