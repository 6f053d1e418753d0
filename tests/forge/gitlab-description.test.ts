import assert from "node:assert/strict";
import { checkExchange } from "../../rig/gitlab/description.ts";
import { startGitLab } from "../../rig/gitlab/server.ts";

Deno.test("a parameter, a field, a type or a status that GitLab does not describe is a fault", () => {
  const route = "PUT /projects/{id}/merge_requests/{merge_request_iid}";
  const good = { route, query: new URLSearchParams(), sent: { title: "a" }, status: 200, body: {} };
  checkExchange(good);
  for (
    const [change, fault] of [
      [{ query: new URLSearchParams("head=a") }, /does not take head/],
      [{ sent: { body: "a" } }, /does not take body/],
      [{ sent: { state_event: "closed" } }, /allowed values/],
      [{ body: { number: 1 } }, /has no field number/],
      [{ body: { iid: "1" } }, /must be integer/],
      [{ status: 418 }, /not described as answering 418/],
    ]
  ) assert.throws(() => checkExchange({ ...good, ...change }), fault);
});

Deno.test("such a fault fails the test that used the stand-in", async () => {
  const gitlab = await startGitLab();
  await gitlab.createProject("acme/app", { a: "a" });
  const url = `${gitlab.url}/api/v4/projects/acme%2Fapp/merge_requests?state=open`;
  await (await fetch(url, { headers: { "private-token": gitlab.token } })).text();
  await assert.rejects(gitlab[Symbol.asyncDispose](), /does not take state=open/);
});
