import assert from "node:assert/strict";
import { STATUS_RENEW_MS } from "../../core/claims/status.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { NOTHING_SPENT } from "../../daemon/decide/budget.ts";
import { decide } from "../../daemon/decide/decide.ts";

const NOW = Date.UTC(2027, 0, 1, 12);
const worker = { profile: "bot", did: "did:web:bot.test", harness: "pi", types: ["plan"] };
const request = {
  ...{ uri: "a", cid: "c", unit: "a", author: "did:web:ann.test", type: "plan", project: "app" },
  ...{ round: 0, claims: [], assignee: worker.did, createdAt: new Date(NOW).toISOString() },
};

/** What a daemon would report, `ms` after it first saw the request. */
function report(ms, situation, space = {}) {
  return decide({
    ...{ now: NOW + ms, settings: parseConfig({}).run, turns: [], checking: 0 },
    ...{ notes: new Map(), unwritten: new Map(), pauses: new Map() },
    today: { total: NOTHING_SPENT, byRequester: new Map() },
    spaces: [{
      ...{ uri: "s", workers: [worker], requests: [request], unreviewed: [], unchecked: [] },
      ...{ agents: [], seenAt: new Map([["a#c", NOW]]), access: new Map([["app", {}]]), ...space },
    }],
    ...situation,
  }).steps.find(({ kind }) => kind === "report")?.status;
}

Deno.test("a lasting wait is reported once, renewed, and withdrawn", () => {
  const note = {
    round: 0,
    failures: 1,
    cause: "\x1b[31mno disk\nat line 3",
    notBefore: NOW + 20_000,
  };
  const failing = { notes: new Map([["a#c", note]]) };
  assert.equal(report(1000, failing), undefined);
  const status = report(6000, failing);
  const until = new Date(note.notBefore).toISOString();
  assert.deepEqual(status.waits, [{
    request: "a",
    cause: "retrying",
    until,
    detail: "no disk",
    failures: 1,
  }]);
  const said = (at) => ({ reported: new Map([["bot", { status, at }]]) });
  assert.equal(report(7000, failing, said(NOW)), undefined);
  assert.deepEqual(report(7000, failing, said(NOW - STATUS_RENEW_MS)), status);
  assert.deepEqual(report(7000, {}, said(NOW)).waits, []);
});

Deno.test("an idle daemon reports only its stop, and a refusal's paths stay on its machine", () => {
  assert.equal(report(6000, {}), undefined);
  assert.deepEqual(report(0, { leaving: true }), { waits: [], stopped: true });
  const access = new Map([["app", { refusal: "/home/op/app is not allowed" }]]);
  assert.deepEqual(report(6000, {}, { access }).waits, [{ request: "a", cause: "repository" }]);
});
