import assert from "node:assert/strict";
import * as fc from "fast-check";
import { getNamedType, type GraphQLNamedType, isAbstractType, isLeafType } from "graphql";
import { isObjectType } from "graphql";
import { isReadable, type Place, stepFrom } from "../../daemon/forge/github/broker/graph.ts";
import { checkGraphql } from "../../daemon/forge/github/broker/graphql.ts";
import { RefusedCall } from "../../daemon/forge/github/broker/permit.ts";
import { checkRest } from "../../daemon/forge/github/broker/rest.ts";
import { botCommandIn } from "../../daemon/forge/bot-commands.ts";
import { answerGraphql } from "../../rig/github/graph.ts";
import { HostedRepository } from "../../rig/github/model.ts";
import { graphSchema } from "../../rig/github/schemas.ts";
import type { Repository } from "../../rig/git.ts";

const RUNS = { seed: 5, numRuns: 1500 };

function unlessRefused<T>(check: () => T): T | undefined {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof RefusedCall)) throw error;
  }
}

Deno.test("in GitHub's published schema, no allowed step leaves a repository", async () => {
  const schema = await graphSchema();
  const visited = new Set<string>();
  const inside = new Set<string>();
  const leaves = new Set<string>();
  function walk(type: GraphQLNamedType, place: Place): void {
    if (visited.has(`${place} ${type}`)) return;
    visited.add(`${place} ${type}`);
    if (isAbstractType(type)) schema.getPossibleTypes(type).forEach((each) => walk(each, place));
    if (!isObjectType(type)) return;
    if (place === "content") inside.add(type.name);
    for (const field of Object.values(type.getFields())) {
      const target = getNamedType(field.type);
      const step = isLeafType(target) ? undefined : stepFrom(place, field.name);
      if (step && step !== "omit") walk(target, step);
      if (isLeafType(target) && isReadable(place, field.name)) leaves.add(field.name);
    }
  }
  walk(schema.getType("Repository")!, "repository");
  walk(schema.getType("User")!, "name");
  walk(schema.getType("CreatePullRequestPayload")!, "result");
  walk(schema.getType("AddCommentPayload")!, "result");
  assert.ok(inside.has("PullRequest") && inside.has("Blob"));
  const outside = /^(Repository|User|Organization|Team|Enterprise|Gist|Project.*|.*Event|App)$/;
  assert.deepEqual([...inside].filter((name) => outside.test(name)), []);
  assert.deepEqual([...leaves].filter((name) => /token|secret|ballUrl/i.test(name)), []);
  // An issue or pull request could be another repository's, so none is reached from another.
  for (const name of inside) {
    const type = schema.getType(name)!;
    if (
      !isObjectType(type) || /^(Issue|PullRequest|IssueOrPullRequest)(Connection|Edge)$/.test(name)
    ) continue;
    for (const field of Object.values(type.getFields())) {
      if (stepFrom("content", field.name) !== "content") continue;
      assert.doesNotMatch(getNamedType(field.type).name, /^(Issue|PullRequest)(Connection)?$/);
    }
  }
});

Deno.test("no admitted query shows a repository that it was not checked for", async () => {
  const hosted = (name: string) => {
    const repository = new HostedRepository(name, "", true, { branch: "main" } as Repository);
    repository.openPull({ head: "topic", title: `About ${name}` });
    return repository;
  };
  const repositories = [hosted("acme/app"), hosted("acme/secret")];
  const name = fc.constantFrom('"app"', '"app"', '"secret"', "$given", "$defaulted");
  const alias = fc.constantFrom("", "", "repository:", "viewer:", "x:");
  const owned = "...on User{repositories(first:5){nodes{description}}}";
  const inRepository = fc.letrec((tie) => ({
    set: fc.array(tie("one"), { minLength: 1, maxLength: 2 }).map((all) => all.join(" ")),
    one: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("description", "pullRequest(number:1){title}", "owner{login}", "...Own"),
      fc.constantFrom("description", "name:tempCloneToken", `owner{${owned}}`, "...Wide"),
      tie("set").map((set) => `...on Repository{${set}}`),
      tie("set").map((set) => `parent{${set}}`),
      tie("set").map((set) => `pullRequest(number:1){repository{${set}} author{login}}`),
    ),
  })).set;
  const root = fc.oneof(
    {
      weight: 5,
      arbitrary: fc.tuple(alias, name, inRepository).map(([alias, name, set]) =>
        `${alias}repository(owner:"acme",name:${name}){${set}}`
      ),
    },
    fc.constantFrom(`viewer{${owned}}`, "viewer{login}", "...Root"),
  );
  const fragments = {
    Own: "on Repository{description}",
    Wide: `on Repository{owner{${owned}}}`,
    Root: 'on Query{y:repository(owner:"acme",name:"secret"){description}}',
  };
  let answered = 0;
  const property = fc.asyncProperty(
    fc.array(root, { minLength: 1, maxLength: 2 }),
    fc.record({ given: fc.constantFrom("app", "secret"), defaulted: fc.constant("app") }, {
      requiredKeys: ["given"],
    }),
    async (roots, variables) => {
      const body = roots.join(" ");
      const declared = ["$given:String!", '$defaulted:String="secret"']
        .filter((text) => body.includes(text.split(":")[0])).join();
      const used = Object.entries(fragments).filter(([name]) => body.includes(`...${name}`));
      const query = `query${declared && `(${declared})`}{${body}}` +
        used.map(([name, text]) => `fragment ${name} ${text}`).join(" ");
      const call = unlessRefused(() => checkGraphql({ query, variables }));
      if (!call?.needs.every((need) => "repository" in need && need.repository === "acme/app")) {
        return;
      }
      const text = JSON.stringify((await answerGraphql(repositories, call.body)).result);
      assert.doesNotMatch(text, /About acme\/secret|clone-token/);
      if (text.includes("About acme/app")) answered++;
    },
  );
  await fc.assert(property, RUNS);
  assert.ok(answered > 50, `only ${answered} queries were answered`);
});

Deno.test("a damaged mutation is refused, or is still checked against the turn's own", () => {
  const tokens = ('mutation M ( $i : X = { subjectId : "a" body : "b" } ) { ...F } ' +
    "fragment F on Mutation { addComment ( input : $i ) { commentEdge { node { url } } } }").split(
      " ",
    );
  const spare = [
    ...tokens,
    "mergePullRequest",
    "query",
    "__proto__",
    "@skip(if:true)",
    "#",
    '"""',
    "null",
  ];
  const edit = fc.tuple(fc.nat(tokens.length), fc.nat(1), fc.constantFrom(...spare));
  const property = fc.property(
    fc.array(edit, { maxLength: 3 }),
    fc.jsonValue(),
    (edits, variables) => {
      const edited = [...tokens];
      for (const [at, removed, token] of edits) edited.splice(at, removed, token);
      const call = unlessRefused(() => checkGraphql({ query: edited.join(" "), variables }));
      if (call === undefined || call.needs.length === 0) return;
      assert.ok(call.writes);
      assert.deepEqual(call.needs.map(({ kind }) => kind), ["ownPull"]);
    },
  );
  fc.assert(property, RUNS);
  assert.deepEqual(checkGraphql({ query: tokens.join(" ") }).needs, [{ kind: "ownPull", id: "a" }]);
});

Deno.test("queries that two parsers could read differently are refused", () => {
  const comment = 'addComment(input:{subjectId:"a",body:"b"}){__typename}';
  for (
    const query of [
      "query A{viewer{login}} mutation B{mergePullRequest{__typename}}",
      '{repository(owner:"a",name:"b",name:"c"){id}}',
      "{viewer{...F}} fragment F on User{login} fragment F on User{bio}",
      'mutation{addComment(input:{subjectId:"a",subjectId:"b",body:"c"}){__typename}}',
      `mutation{${comment} again:${comment}}`,
      'mutation{addComment(input:{subjectId:1,body:"c"}){__typename}}',
      "{viewer".repeat(3000),
      "type Query{a:Int}",
    ]
  ) assert.throws(() => checkGraphql({ query }), RefusedCall, query.slice(0, 80));
});

Deno.test("a field that may not be set may not be cleared either", () => {
  const query = "mutation($i:X){updatePullRequest(input:$i){__typename}}";
  const update = (more) =>
    checkGraphql({ query, variables: { i: { pullRequestId: "a", ...more } } });
  assert.throws(() => update({ milestoneId: null }), /milestoneId cannot be set/);
  assert.throws(() => update({ pullRequestId: null }), /needs pullRequestId/);
  assert.throws(() => checkRest("PATCH", "/repos/a/b/pulls/1", { state: null }), /cannot be set/);
  assert.deepEqual(update({ title: null }).needs, [{ kind: "ownPull", id: "a" }]);
});

Deno.test("a path in a code block is no bot's command, but a known command is one anywhere", () => {
  const line = fc.constantFrom("Text", "", "```\n/a b\n```", "- item", "~~~sh\n  /health 200\n~~~");
  const text = fc.tuple(fc.array(line, { maxLength: 5 }), fc.constantFrom("\n\n", "\r\n\r\n"));
  const property = fc.property(text, ([lines, gap]) => {
    const after = (last) => botCommandIn([...lines, last].join(gap));
    assert.equal(after("```\n/health returns 200\n```"), undefined);
    assert.equal(after("/retest"), "/retest");
    assert.equal(after("```\n/merge\n```"), "/merge");
    assert.equal(after("```\nask @claude\n```"), "@claude");
  });
  fc.assert(property, { ...RUNS, numRuns: 100 });
});

Deno.test("an admitted REST call stays inside the repository that it was checked for", () => {
  const segment = fc.constantFrom(
    ..."contents pulls issues compare git trees 1 merge comments secret hooks".split(" "),
    ...[
      "..",
      ".",
      "%2e%2e",
      "%2F",
      "..%2f..",
      "%252e",
      "\\",
      "",
      "a:b",
      "a%3Ab",
      "?x=/..",
      "#",
      "\t",
    ],
  );
  const method = fc.constantFrom("GET", "GET", "POST", "PUT", "PATCH", "DELETE");
  const property = fc.property(method, fc.array(segment, { maxLength: 5 }), (method, segments) => {
    const target = ["/repos/acme/app", ...segments].join("/");
    const call = unlessRefused(() => checkRest(method, target, { body: "text" }));
    if (call === undefined) return;
    const once = new URL(call.path, "https://api.test").pathname;
    const twice = new URL(decodeURIComponent(once).replace(/#/g, ""), "https://api.test").pathname;
    assert.match(twice, /^\/repos\/acme\/app(\/(contents|pulls|issues|compare|git)\b.*)?$/);
    assert.doesNotMatch(twice, /^\/repos\/acme\/app\/compare\/.*:/);
    assert.equal(call.writes, method !== "GET");
    if (call.writes) assert.ok(call.needs.some(({ kind }) => kind === "ownPull"));
  });
  fc.assert(property, { ...RUNS, numRuns: 10_000 });
});
