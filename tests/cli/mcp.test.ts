import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { programCommand } from "../../rig/machine.ts";
import { foundTeam, type Person } from "./team.ts";

async function connect({ machine }: Person, ...flags: string[]) {
  const [command, ...args] = [...programCommand("radial"), "mcp", ...flags];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: await machine.env() }));
  const attempt = async (name: string, input = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    return { isError, text: content[0].text };
  };
  const call = async (name: string, input = {}) => {
    const { isError, text } = await attempt(name, input);
    assert.ok(!isError, text);
    return JSON.parse(text);
  };
  return { client, attempt, call, [Symbol.asyncDispose]: () => client.close() };
}

Deno.test("an assistant reads and files work over MCP", async (t) => {
  const { alice, bob } = await foundTeam();
  await using mine = await connect(alice);
  await using theirs = await connect(bob, "--space", "Acme");
  const { call } = mine;

  await t.step("it finds its way around", async () => {
    assert.deepEqual((await call("list_spaces")).map((it) => it.name), ["Acme"]);
    const { members, projects } = await call("show_space", { space: "acme" });
    assert.deepEqual(members.map((it) => it.handle).sort(), [alice.handle, bob.handle]);
    assert.equal(projects[0].name, "app");
  });

  await t.step("two assistants take a plan from request to approval", async () => {
    const { id: goal } = await call("create_goal", {
      title: "Dark mode",
      body: "Follow the system",
    });
    await call("label_goal", { goal, add: ["ui"] });
    assert.deepEqual((await call("list_goals", { label: ["ui"] })).items.map((it) => it.id), [
      goal,
    ]);
    const { id: request } = await call("create_request", {
      goal,
      type: "plan",
      assignee: bob.handle,
    });
    const waiting = call("wait_for_request", { request });
    assert.equal((await theirs.call("inbox")).items[0].subject.id, request);
    const v1 = await theirs.call("post_artifact", { request, title: "Plan", body: "One" });
    assert.equal((await waiting).result.uri, v1.uri);

    assert.equal((await call("show_artifact", { artifact: request })).uri, v1.uri);
    const misplaced = [{ severity: "error", body: "Here", line: 0 }];
    const review = { subject: v1.id, verdict: "request_changes", findings: misplaced };
    assert.match(
      (await mine.attempt("post_review", review)).text,
      /"line" of item 1 of "findings"/,
    );

    const findings = [{ severity: "error", body: "Too short" }];
    await call("post_review", { subject: v1.id, verdict: "request_changes", findings });
    const again = await call("revise_artifact", { artifact: v1.ref });
    assert.deepEqual(
      (await theirs.call("show_artifact", { artifact: v1.id })).reviews[0].findings,
      findings,
    );
    const v2 = await theirs.call("post_artifact", {
      request: again.id,
      title: "Plan",
      body: "Two",
    });
    assert.match((await call("diff_artifact", { artifact: v2.id })).patch, /-One\n\+Two/);
    await call("post_review", { subject: v2.id, verdict: "approve" });
    await call("post_message", { artifact: v2.id, body: "Thanks" });
    assert.equal((await theirs.call("list_messages", { goal })).items[0].body, "Thanks");
    const { id: before } = await call("post_message", { goal, body: "Later" });
    const page = async (input) => {
      const { items, more } = await call("list_messages", { goal, limit: 1, ...input });
      return [items.map(({ body }) => body), more];
    };
    assert.deepEqual([await page({}), await page({ before })], [[["Later"], true], [
      ["Thanks"],
      false,
    ]]);
    await call("edit_goal", { goal, body: "Follow the clock" });
    assert.equal((await theirs.call("show_goal", { goal })).goal.body, "Follow the clock");
    assert.equal((await theirs.call("list_artifacts", { goal })).items[0].approval, "approved");
    assert.equal((await call("show_goal", { goal })).artifacts.length, 2);
    assert.match(await bob.ok`goal show ${goal}`, /plan v2 +approved/);
  });

  await t.step("it withdraws work", async () => {
    const goal = "Ship it";
    const { id: request } = await call("create_request", { goal, type: "plan", base: "feat/x" });
    assert.equal((await call("show_request", { request })).base, "feat/x");
    assert.equal((await call("wait_for_request", { request, seconds: 1 })).state, "open");
    await call("retract_request", { request });
    assert.equal((await call("show_request", { request })).state, "retracted");
    assert.deepEqual(await call("list_requests"), { items: [], more: false });
    await call("close_goal", { goal });
    assert.equal((await call("list_goals")).items.length, 1);
    await call("reopen_goal", { goal });
    assert.equal((await call("list_goals", { limit: 1 })).more, true);
  });

  await t.step("a refusal is a tool error, and writes nothing", async () => {
    const before = await alice.revision();
    for (
      const [input, pattern] of [
        [{ goal: "No such goal", type: "plan" }, /no goal "No such goal"/],
        [{ goal: "Ship it", type: "plan", asignee: bob.did }, /asignee/],
      ]
    ) {
      const { isError, text } = await mine.attempt("create_request", input);
      assert.ok(isError);
      assert.match(text, pattern);
    }
    assert.equal(await alice.revision(), before);
  });

  await t.step("it steers a request, and sees that no agent has read that yet", async () => {
    const { id: request } = await call("create_request", { goal: "Ship it", type: "plan" });
    const { uri } = await theirs.call("steer_request", { request, body: "Keep it small." });
    const { deliveries } = await call("show_request", { request });
    assert.partialDeepStrictEqual(deliveries, [{ uri, state: "pending" }]);
  });

  await t.step("--space keeps it out of other spaces, even by URI", async () => {
    await bob.ok`space create --name Other`;
    const project = await bob.ok`project create --git-url https://example.com/other`;
    const goal = await bob.ok`goal create --project ${project} --title Hidden`;
    assert.ok((await theirs.attempt("show_goal", { goal })).isError);
    assert.ok((await theirs.attempt("post_message", { goal, body: "x" })).isError);
    assert.ok((await theirs.attempt("list_goals", { space: "Other" })).isError);
  });

  await t.step("--read-only offers no tool that writes", async () => {
    await using reader = await connect(alice, "--read-only");
    const readOnly = (await mine.client.listTools()).tools.filter((tool) =>
      tool.annotations.readOnlyHint
    );
    assert.deepEqual((await reader.client.listTools()).tools, readOnly);
    assert.ok(!readOnly.some(({ name }) => /create|post/.test(name)));
  });
});
