// Bedrock and Vertex AI, with the caller in place of the harness.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { unframer } from "../../daemon/broker/model/event-stream.ts";
import { framesOf } from "../../rig/model-clouds.ts";
import { startModel } from "../../rig/model.ts";
import { begin, open, reported } from "./site.ts";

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
  for (const path of ["/async-invoke", "/model/%2e%2e/invoke", "/v1/messages"]) {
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
  assert.match((await turn.call(`${elsewhere}/customJobs`, CALL)).text, /inference calls only/);

  const stored = '{"contents":[{"parts":[{"fileData":{"file\\u0055ri" : "gs://private/x"}}]}]}';
  assert.match((await turn.call(path, {}, { body: stored })).text, /set fileUri are not carried/);
  const quoted = { messages: [{ role: "user", content: '{"fileUri": "gs://in/a/file"}' }] };
  assert.equal((await turn.call(path, quoted)).status, 200);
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
