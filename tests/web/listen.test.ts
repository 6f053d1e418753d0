import assert from "node:assert/strict";
import { listen } from "../../cli/web/listen.ts";

const portOf = (server) => server.address().port;
const close = (server) => new Promise((resolve) => server.close(resolve));

Deno.test("with the usual port taken, each launch gets the same other one", async () => {
  const [taken, spare] = [await listen(0), await listen(0)];
  const usual = [taken, spare].map(portOf);
  const anywhere = await listen(undefined, usual);
  assert.ok(!usual.includes(portOf(anywhere)));
  await Promise.all([anywhere, spare].map(close));
  for (const _launch of [1, 2]) {
    const server = await listen(undefined, usual);
    assert.equal(portOf(server), usual[1]);
    await close(server);
  }
  await close(taken);
});
