// Random histories of a small space: few people and few records, so that they collide often.
import * as fc from "fast-check";
import { shortId } from "../../core/records/id.ts";
import { goalKeyOf } from "../../core/records/imported.ts";
import { recordUri, splitUri } from "../../core/records/uri.ts";
import { typed } from "../../core/records/validate.ts";
import { cidOf, did, SPACE } from "./team.ts";

const PEOPLE = ["founder", "ann", "ben", "bot", "cog"].map(did);
const TYPES = ["plan", "plan", "glossary", "adr", "review", "answer"];
const COMMIT = "a".repeat(40);
const EPOCH = Date.parse("2026-01-01T00:00:00Z");

const rkeyOf = (n) =>
  "3lbq5zs3w" + [...n.toString(8).padStart(4, "0")].map((d) => "abcdefgh"[d]).join("");

export const steps = fc.array(
  fc.array(fc.nat(9999), { minLength: 8, maxLength: 8 }),
  { minLength: 20, maxLength: 90, size: "max" },
);

const issueOf = (n, version) => (
  { id: `jira:A-${n}`, key: `A-${n}`, title: "", body: `${version}`, labels: [], state: "open" }
);

/** The puts and deletes that `steps` stand for, each with a rising revision. */
export function historyOf(dice) {
  const events = [];
  const records = [];
  const emit = (author, kind, fields, at, uri = recordUri(author, kind, rkeyOf(events.length))) => {
    const createdAt = new Date(EPOCH + at).toISOString();
    const value = JSON.parse(JSON.stringify(typed(kind, { space: SPACE, ...fields, createdAt })));
    const event = { uri, cid: cidOf(value), rev: rkeyOf(events.length), value };
    events.push(event);
    records.push({ ...event, kind, author });
    return event.uri;
  };

  const [founder, ann, ben, bot, cog] = PEOPLE;
  emit(founder, "space", { name: "Team" }, 0, SPACE);
  for (
    const [name, lifecycle] of [["plan", "versioned"], ["glossary", "living"], [
      "adr",
      "append-only",
    ]]
  ) {
    emit(founder, "artifactType", { name, lifecycle, scope: "goal", instructions: "" }, 0);
  }
  for (const subject of [ann, ben]) {
    emit(founder, "addMember", { subject, kind: "human", role: "admin" }, 0);
  }
  for (const subject of [bot, cog]) {
    emit(ann, "addMember", { subject, kind: "agent", role: "member" }, 0);
  }
  const project = emit(
    founder,
    "project",
    { name: "app", gitUrl: "/app", autoReview: ["plan"] },
    0,
  );
  emit(founder, "goal", { project, title: "first", body: "" }, 0);

  for (const [move, who, time, a, b, c, d, e] of dice) {
    const pick = (list, n) => list[n % list.length];
    const some = (kind, n) => pick(records.filter((record) => record.kind === kind), n);
    const ref = (record) => record && { uri: record.uri, cid: record.cid };
    const under = (record) => ({ goal: record?.value.goal ?? some("goal", a).uri });
    const author = pick(PEOPLE, who);
    const agent = pick([bot, cog], who);
    const request = some("artifactRequest", b);
    const artifact = some("artifact", c);
    const message = some("message", d);
    const grant = some("addMember", b);
    const add = (kind, fields, by = author) => emit(by, kind, fields, time % 50);
    const ask = () =>
      add("artifactRequest", {
        ...under(artifact),
        type: pick(TYPES, a),
        assignee: d % 2 ? undefined : pick(PEOPLE, e),
        basedOn: artifact && e % 2 ? [ref(artifact)] : undefined,
        subject: ref(artifact),
        after: e % 5 ? undefined : request?.uri,
        allowance: c % 2 ? { fixUps: 2, updates: 1 } : undefined,
        ...request && b % 3 === 0 && {
          goal: some("goal", d).uri,
          waitsOn: [{ request: request.uri, target: under(request).goal }],
        },
      });
    const deliver = () =>
      request && add("artifact", {
        ...under(request),
        request: ref(request),
        type: request.value.type,
        body: `version ${e}`,
        prev: e % 2 ? ref(artifact) : undefined,
        saw: d % 3
          ? [some("review", d), some("artifactRequest", e)].filter(Boolean).map(ref)
          : undefined,
        usage: { inputTokens: a, outputTokens: b },
        branch: "work",
        commit: COMMIT,
      }, request.value.assignee);
    const review = () =>
      artifact && add("review", {
        ...under(artifact),
        subject: ref(artifact),
        verdict: e % 3 ? "approve" : "request_changes",
        request: ref(request),
      });
    const moves = [
      ask,
      ask,
      ask,
      deliver,
      deliver,
      deliver,
      review,
      review,
      () =>
        request && add("ask", {
          ...under(request),
          under: ref(request),
          purpose: pick(["fixUp", "update"], d),
          slot: e % 3 + 1,
        }, agent),
      () => add("goal", { project: some("project", b).uri, title: `goal ${e}`, body: "" }),
      () => {
        const issue = issueOf(d % 2, e);
        const uri = recordUri(author, "goal", goalKeyOf(project, issue.id));
        emit(author, "goal", { project, title: "imported", body: "", issue }, time % 50, uri);
      },
      () => {
        const change = d % 2 ? { body: `body ${e}` } : { issue: issueOf(c % 2, e) };
        add("editGoal", { goal: some("goal", a).uri, over: ref(some("goal", a)), ...change });
      },
      () => add("project", { name: `app ${e}`, gitUrl: "/app" }),
      () =>
        add("editProject", {
          project,
          autoReview: e % 2 ? ["plan", "adr"] : [],
          checks: d % 2 ? [{ name: "test", command: "true" }] : [],
        }),
      () => add("closeGoal", { ...under(), closed: e % 2 === 0 }),
      () => add("labelGoal", { ...under(), labels: [`label ${e % 3}`] }),
      () => add("savedView", { name: `view ${e % 2}`, deleted: d % 3 === 0 }),
      () =>
        add("artifactType", {
          name: "plan",
          scope: "goal",
          instructions: "",
          lifecycle: pick(["versioned", "living"], e),
        }),
      () =>
        add("addMember", {
          subject: pick(PEOPLE, b),
          kind: pick(["human", "human", "agent"], c),
          role: pick(["admin", "member"], d),
        }),
      () =>
        add("removeMember", {
          grant: grant.uri,
          subject: grant.value.subject,
          unsettled: request ? [request.uri] : [],
        }),
      () => add("message", { ...under(request), body: "instead", steers: ref(request) }),
      () =>
        request && message &&
        add("receipt", { ...under(request), request: ref(request), received: [ref(message)] }),
      () => request && add("retractRequest", { ...under(request), request: request.uri }),
      () =>
        add("message", {
          ...under(request),
          body: "why?",
          re: ref(request),
          declined: e % 3 > 0,
        }, request?.value.assignee),
      () =>
        add("message", {
          ...under(message),
          body: "because",
          parent: ref(message),
          answers: ref(request),
          mentions: [pick(PEOPLE, e)],
        }),
      () =>
        request &&
        add("claim", {
          ...under(request),
          request: ref(request),
          generation: 1,
          expiresAt: "2026-01-01T00:01:00Z",
        }, agent),
      () =>
        artifact &&
        add("pullState", {
          ...under(artifact),
          artifact: ref(artifact),
          state: pick(["open", "merged"], e),
        }, agent),
      () =>
        artifact &&
        add("checkRun", {
          ...under(artifact),
          artifact: ref(artifact),
          commit: COMMIT,
          results: [],
        }, agent),
      () =>
        artifact && add("dismissal", {
          ...under(artifact),
          items: ["mention", "failure"].map((kind) => `${kind} ${shortId(pick(records, a).uri)}`),
        }),
      () =>
        request && add("turnSpend", {
          ...under(request),
          request: ref(request),
          result: artifact?.uri,
          usage: { inputTokens: a, outputTokens: b, costMicroUsd: e },
        }, agent),
      () => {
        const subject = pick(PEOPLE, b);
        const keeper = e % 3 ? founder : subject;
        const theirs = records.filter(({ author }) => author === subject);
        const copies = [...Map.groupBy(theirs, ({ kind }) => kind)].map(([kind, originals]) => {
          const records = originals.map(({ uri, cid, value }) => (
            { rkey: splitUri(uri).rkey, cid, json: JSON.stringify(value) }
          ));
          add("recordCopies", { subject, kind, records }, keeper);
          return ref(events.at(-1));
        });
        add(
          "formerMember",
          { subject, kind: "human", role: "member", retired: d % 2 > 0, copies },
          keeper,
        );
        for (const { uri, kind, value } of [...records]) {
          if (kind !== "addMember" || value.subject !== subject) continue;
          add("removeMember", { grant: uri, subject, unsettled: [] }, keeper);
        }
      },
      () => add("goal", { project, title: "", body: 7 }),
      () => events.push({ uri: pick(records, a).uri, rev: rkeyOf(events.length) }),
      () => {
        const { author, kind, uri, value } = pick(records, a);
        const moved = value.goal && e % 2 ? under() : e % 5 ? {} : { space: SPACE + "x" };
        emit(author, kind, { ...value, ...moved }, time % 50, uri);
      },
    ];
    pick(moves, move)();
  }
  return events;
}

/** What the repos hold once the history is over. */
export function finalRecords(events) {
  return [...new Map(events.map((event) => [event.uri, event])).values()].filter(({ cid }) => cid);
}
