import assert from "node:assert/strict";
import { output } from "../../rig/child.ts";
import { PermanentError, until } from "../../rig/until.ts";

Deno.test("an error that cannot clear ends the wait at the first try", async () => {
  const conditions = [
    [() => Promise.reject(new PermanentError("gone")), /gone/],
    [() => Promise.reject(new Error("wrapped", { cause: new PermanentError() })), /wrapped/],
    [() => eval("misspelt"), /misspelt is not defined/],
    [() => [].lenght(), /is not a function/],
    [() => output(["no-such-program"]), /ENOENT/],
    [() => output(["sh", "-c", `echo "error: unknown option '--x'" >&2; exit 2`]), /--x/],
  ];
  for (const [condition, message] of conditions) {
    let tries = 0;
    await assert.rejects(until(() => (tries++, condition()), { timeoutMs: 2000 }), message);
    assert.equal(tries, 1);
  }
});

Deno.test("an error that may clear is waited out, and is the cause if it never does", async () => {
  const tries = [() => [][0].state, () => JSON.parse(""), () => output(["false"]), () => "there"];
  assert.equal(await until(() => tries.shift()()), "there");
  const cause = new Error("refused");
  await assert.rejects(until(() => Promise.reject(cause), { what: "a port", timeoutMs: 1 }), {
    message: /waiting for a port/,
    cause,
  });
});
