// Bedrock and Vertex AI, with the caller in place of the harness.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { unframer } from "../../daemon/broker/model/event-stream.ts";
import { listen } from "../../rig/listen.ts";
import { framesOf } from "../../rig/model-clouds.ts";
import { startModel } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { begin, open, reported, TOKEN } from "./site.ts";

const CALL = { messages: [{ role: "user", content: "Hello" }] };
const OPUS = "/model/eu.anthropic.claude-opus-4-5-20251101-v1:0/invoke-with-response-stream";
const hello = () => ({ text: "Hello." });

Deno.test("Bedrock's calls are signed, priced, and signed again with renewed keys", async () => {
  await using model = await startModel(hello);
  const env = { ...model.clouds.bedrock(), ANTHROPIC_DEFAULT_HAIKU_MODEL: "my-haiku" };
  await using turn = await begin(await open("claude", { ...env, ANTHROPIC_API_KEY: "unused" }));
  assert.partialDeepStrictEqual(turn.run.env, { ANTHROPIC_DEFAULT_HAIKU_MODEL: "my-haiku" });
  assert.doesNotMatch(JSON.stringify(turn.run.env), /made-up|MADEUP|unused/);
  assert.equal((await turn.call(OPUS, CALL)).status, 200);
  const { inputTokens, outputTokens } = reported(model, 1);
  const costMicroUsd = inputTokens * 5 + outputTokens * 25;
  assert.deepEqual(turn.run.usage(), { inputTokens, outputTokens, costMicroUsd });

  const arn = "arn:aws:bedrock:eu-west-1:1:application-inference-profile%2Fabc";
  const file = env.AWS_SHARED_CREDENTIALS_FILE;
  writeFileSync(file, readFileSync(file, "utf8").replace(model.clouds.session, "renewed"));
  model.clouds.session = "renewed";
  assert.equal((await turn.call(`/model/${arn}/invoke-with-response-stream`, CALL)).status, 200);
  const unmetered = [
    "amazon.nova-canvas-v1:0",
    "arn:aws:bedrock:eu-west-1:1:prompt%2FABC",
    "arn:aws:bedrock:eu-west-1:1:inference-profile%2Feu.amazon.nova-pro-v1:0",
    "arn:aws:sagemaker:eu-west-1:1:endpoint%2Fclaude",
    "%2e%2e",
  ].map((id) => `/model/${id}/invoke`);
  for (const path of ["/async-invoke", "/v1/messages", ...unmetered]) {
    assert.match((await turn.call(path, CALL)).text, /inference calls only/);
  }

  model.script = () => ({
    status: 403,
    message: "You don't have access to the model with that ID",
  });
  await turn.call(OPUS, CALL);
  assert.equal(turn.run.failure()?.kind, "error");
  model.clouds.session = "another";
  await turn.call(OPUS, CALL);
  assert.match((await turn.run.stopped).message, /refused the credential: 403 .*expired/);
});

Deno.test("a Bedrock API key is used in place of signing", async () => {
  await using model = await startModel(hello);
  const env = { ...model.clouds.bedrock(), AWS_BEARER_TOKEN_BEDROCK: model.key };
  await using turn = await begin(await open("claude", env));
  await turn.call(OPUS, CALL);
  assert.equal(model.calls[0].headers.authorization, `Bearer ${model.key}`);
});

Deno.test("Vertex AI's calls go to the daemon's project, with a token that is renewed", async () => {
  await using model = await startModel(hello);
  await using turn = await begin(await open("claude", model.clouds.vertex()));
  const elsewhere = "/projects/another/locations/asia-east1";
  const path = `${elsewhere}/publishers/anthropic/models/claude-opus-4-5@20251101:streamRawPredict`;
  assert.equal((await turn.call(path, CALL)).status, 200);
  assert.ok(turn.run.usage().costMicroUsd! > 0);
  model.clouds.tokens.clear();
  assert.equal((await turn.call(path, CALL)).status, 200);
  assert.ok(turn.run.secrets().includes([...model.clouds.tokens][0]));
  for (const other of ["/customJobs", "/publishers/google/models/imagen-4.0:rawPredict"]) {
    assert.match((await turn.call(elsewhere + other, CALL)).text, /inference calls only/);
  }
  const headers = { authorization: `Bearer ${TOKEN}`, "x-goog-user-project": "another" };
  await turn.call(path, CALL, { headers });
  assert.equal(model.calls[2].headers["x-goog-user-project"], undefined);

  const stored = '{"contents":[{"parts":[{"fileData":{"file\\u0055ri" : "gs://private/x"}}]}]}';
  const gemini = "/publishers/google/models/gemini-2.5-pro:streamGenerateContent?alt=sse";
  assert.match((await turn.call(gemini, {}, { body: stored })).text, /set fileUri are not carried/);
  const quoted = { contents: [{ role: "user", parts: [{ text: '{"fileUri": "gs://a/file"}' }] }] };
  assert.equal((await turn.call(gemini, quoted)).status, 200);
  const tools = [{ name: "open", input_schema: { properties: { fileUri: { type: "string" } } } }];
  assert.equal((await turn.call(path, { ...CALL, tools })).status, 200);
});

Deno.test("a cloud's calls stop at the turn's budget", async () => {
  await using model = await startModel(hello);
  const onVertex = "/publishers/anthropic/models/claude-opus-4-5@20251101:streamRawPredict";
  for (const [env, path] of [[model.clouds.bedrock(), OPUS], [model.clouds.vertex(), onVertex]]) {
    await using turn = await begin(await open("claude", env), { tokens: 1e9, costMicroUsd: 1 });
    assert.equal((await turn.call(path, CALL)).status, 200);
    assert.equal((await turn.call(path, CALL)).status, 402);
    assert.equal((await turn.run.stopped).kind, "budget");
  }
  assert.equal(model.calls.length, 2);
});

Deno.test("AWS's SSO and STS are reached through the company's proxy", async () => {
  const keys = (secret) => ({ accessKeyId: "MADEUP", secretAccessKey: secret, sessionToken: "t" });
  await using direct = await listen((_, response) => response.writeHead(403).end());
  await using proxy = await listen(({ url, headers }, response) => {
    if (url!.includes("/federation/credentials") && headers["x-amz-sso_bearer_token"] === "sso") {
      const roleCredentials = { ...keys("from-sso"), expiration: Date.now() + 3_600_000 };
      return response.end(JSON.stringify({ roleCredentials }));
    }
    response.end(`<AssumeRoleResponse><AssumeRoleResult><Credentials>
      <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>from-sts</SecretAccessKey>
      <SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
      </Credentials></AssumeRoleResult></AssumeRoleResponse>`);
  });
  const login = `.aws/sso/cache/${createHash("sha1").update(direct.url).digest("hex")}.json`;
  const HOME = tempDir({
    [login]: JSON.stringify({ accessToken: "sso", expiresAt: "2999-01-01T00:00:00Z" }),
    ".aws/config": `[profile me]\nsso_start_url = ${direct.url}\nsso_region = eu-west-1
sso_account_id = 1\nsso_role_name = Me
[profile work]\nsource_profile = me\nrole_arn = arn:aws:iam::1:role/Work\n`,
  });
  // A runtime reads the proxy's address once, so this takes a process of its own.
  const module = import.meta.resolve("../../daemon/broker/model/bedrock.ts");
  const script = `import { openBedrock } from ${JSON.stringify(module)};
    Deno.env.set("HOME", ${JSON.stringify(HOME)});
    console.log((await openBedrock({ read: (name) => Deno.env.get(name) })).secrets()[0]);`;
  const running = promisify(execFile)(Deno.execPath(), [
    ...["run", "-RES", "--allow-net=127.0.0.1", "--cached-only", "-"],
  ], {
    env: {
      HOME: process.env.HOME,
      DENO_DIR: process.env.DENO_DIR,
      HTTP_PROXY: proxy.url,
      AWS_ENDPOINT_URL: direct.url,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_REGION: "eu-west-1",
      AWS_PROFILE: "work",
    },
  });
  running.child.stdin!.end(script);
  assert.equal((await running).stdout, "from-sts\n");
});

Deno.test("a cloud that is half set up is refused at the start, unless it is forwarded", async () => {
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: "made-up-key" };
  await assert.rejects(open("claude", bedrock), /set AWS_REGION/);
  await assert.rejects(open("claude", { CLAUDE_CODE_USE_VERTEX: "true" }), /GOOGLE_CLOUD_PROJECT/);
  const off = await open("claude", { CLAUDE_CODE_USE_BEDROCK: "0", ANTHROPIC_API_KEY: "made-up" });
  assert.deepEqual(off.credentials, ["ANTHROPIC_API_KEY"]);
  const forward = { credentials: "forward", modelEnv: Object.keys(bedrock) };
  await using turn = await begin(await open("claude", bedrock, forward));
  assert.partialDeepStrictEqual(turn.run.env, bedrock);
});

Deno.test("Bedrock's stream reads the same wherever it is cut, and no bytes break it", async () => {
  const events = ['data: {"text":"é€"}\n', 'data: {"usage":{}}\n'];
  const stream = Buffer.concat(await framesOf(events));
  fc.assert(
    fc.property(fc.nat(stream.length), fc.uint8Array(), (cut, junk) => {
      const unframe = unframer();
      const pieces = [stream.subarray(0, cut), stream.subarray(cut)].map(unframe);
      assert.equal(pieces.join(""), events.join(""));
      [junk, stream].forEach(unframe);
    }),
    { seed: 7, numRuns: 200 },
  );
});
