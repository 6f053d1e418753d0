import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import * as fc from "fast-check";
import { UsageError } from "../../core/errors.ts";
import { VERSION } from "../../core/version.ts";
import { parseFlags } from "../../sidecar/flags.ts";
import { run } from "../../rig/child.ts";
import { sidecarBinary } from "../../rig/sidecar.ts";
import { tempDir } from "../../rig/temp.ts";

Deno.test("the packed sidecar", async (t) => {
  const binary = await sidecarBinary();
  const cwd = tempDir({
    "plan.md": "\ufeff# Plan\r\n\r\nStep one.\r\n",
    "findings.json":
      '\ufeff[{"severity": "error", "body": "Leaks.", "path": "a.ts", "line": 3}]\r\n',
    "broken.json": "[{",
    "huge.md": "x".repeat(5_000_000),
  });
  const calls: unknown[] = [];
  let answer = { status: 200, body: '{"message": "recorded"}' };
  // Like a sandbox's endpoint, it answers at a socket and at a URL.
  const servers = [{ path: join(cwd, "sock") }, { host: "127.0.0.1", port: 0 }].map((address) =>
    createServer(async (request, response) => {
      calls.push([request.url, request.headers.authorization, await json(request)]);
      response.writeHead(answer.status).end(answer.body);
    }).listen(address)
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const env = {
    RADIAL_TURN_TOKEN: "token",
    RADIAL_SOCKET: join(cwd, "sock"),
    RADIAL_URL: `http://127.0.0.1:${servers[1].address().port}`,
  };
  const radial = (line: string, input = "") =>
    run([binary, ...line.split(" ").filter(Boolean)], { cwd, env, input });
  async function sends(line: string, content: unknown, input?: string) {
    assert.deepEqual(await radial(line, input), { code: 0, stdout: "recorded\n", stderr: "" });
    assert.deepEqual(calls.splice(0), [[
      `/sidecar/${line.split(" ")[0]}`,
      "Bearer token",
      content,
    ]]);
  }
  async function refuses(line: string, code: number, message: RegExp) {
    const result = await radial(line);
    assert.match(result.stderr, message);
    assert.match(result.stderr, /^radial: [^\n]+\n$/);
    assert.deepEqual([result.code, result.stdout], [code, ""], line);
  }

  await t.step("sends the content of each command and nothing else", async () => {
    await sends("artifact submit --title T --body-file plan.md --branch b --commit c --pr=", {
      title: "T",
      body: "# Plan\n\nStep one.\n",
      branch: "b",
      commit: "c",
    });
    await sends("review submit --verdict Request-Changes --findings-file findings.json", {
      verdict: "request_changes",
      findings: [{ severity: "error", body: "Leaks.", path: "a.ts", line: 3 }],
    });
    await sends("search retry --type adr --limit 2 -- --force", {
      text: "retry --force",
      type: "adr",
      limit: 2,
      full: false,
    });
    await sends("answer submit --body-file -", { body: "é".repeat(90_000) }, "é".repeat(90_000));
    await sends("message post --body -why?", { body: "-why?" });
    await sends("message post --decline --body=no", { body: "no", decline: true });
  });

  await t.step("refuses bad input in one line, and sends nothing", async () => {
    await refuses("goal create --title x", 2, /"goal create" is not available.*artifact submit/);
    await refuses("artifact post", 2, /not available inside a turn/);
    await refuses("message post --parent at://x --body hi", 2, /--parent is refused/);
    await refuses("answer submit --model m --body hi", 2, /unknown option "--model"/);
    await refuses("artifact submit --body hi", 2, /--title is missing/);
    await refuses("artifact submit --title --body hi", 2, /--title needs a value/);
    await refuses("artifact submit --title two words", 2, /unexpected argument "words"/);
    await refuses("answer submit --body-file -", 2, /missing or blank/);
    await refuses("answer submit --body a --body-file plan.md", 2, /both given/);
    await refuses("review submit --verdict maybe", 2, /use approve or request_changes/);
    await refuses("review submit --verdict approve --findings-file broken.json", 1, /broken.json/);
    await refuses("answer submit --body-file absent.md", 1, /absent.md/);
    await refuses("answer submit --body-file huge.md", 1, /limit|larger|over/);
    assert.deepEqual(calls, []);
  });

  await t.step("explains itself", async () => {
    assert.match((await radial("")).stdout, /artifact submit[^]*message post/);
    assert.match((await radial("review submit --help")).stdout, /--findings-file[^]*Examples/);
    assert.ok((await radial("--version")).stdout.includes(VERSION));
    assert.equal(
      (await radial("answer submit --body a --json")).stdout,
      '{"message":"recorded"}\n',
    );
  });

  await t.step("passes on a refusal, and says when the daemon is not there", async () => {
    answer = { status: 400, body: '{"error": "push the branch first"}' };
    await refuses("answer submit --body a", 1, /push the branch first/);
    answer = { status: 200, body: "<html>" };
    await refuses("answer submit --body a", 1, /answered with status 200/);
    await Promise.all(servers.map((server) => once(server.close(), "close")));
    await refuses("answer submit --body a", 1, /did not answer/);
    env.RADIAL_TURN_TOKEN = "";
    await refuses("answer submit --body a", 1, /RADIAL_TURN_TOKEN is not set/);
  });
});

Deno.test("a flag's value is kept exactly, and any other input is a usage error", () => {
  const specs = { body: { value: "TEXT", help: "" }, json: { help: "" } };
  const word = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("--body", "--json", "--=", "--__proto__"),
  );
  const property = fc.property(word, fc.array(word), (value, words) => {
    assert.equal(parseFlags([`--body=${value}`], specs).get("body"), value);
    try {
      parseFlags(words, specs);
    } catch (error) {
      assert.ok(error instanceof UsageError && !error.message.includes("\n"));
    }
  });
  fc.assert(property, { seed: 1 });
});
