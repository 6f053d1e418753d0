import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createAccount } from "../../rig/accounts.ts";
import { Child, output } from "../../rig/child.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { tempDir } from "../../rig/temp.ts";
import { assertRefusal, inTerminal, Person, PINNED, rows, words } from "./team.ts";

const LOOP = String.raw`
printf '%s\n' "$ALICE_APP_PASSWORD" | radial auth login \
  --profile alice --identifier "$ALICE" --password-stdin
printf '%s\n' "$BOB_APP_PASSWORD" | radial auth login \
  --profile bob --identifier "$BOB" --password-stdin

SPACE=$(radial space create --profile alice --name radial --description 'Open development')
radial member add --profile alice --space "$SPACE" --actor "$BOB" --kind human --role member

PROJECT=$(radial project create --profile alice --space "$SPACE" \
  --name radial --git-url https://example.com/radial.git)
GOAL=$(radial goal create --profile alice --project "$PROJECT" \
  --title 'Ship the feature' --body 'Acceptance criteria go here')

REQUEST_V1=$(radial request create --profile alice --goal "$GOAL" --type plan --assignee "$BOB")
PLAN_V1=$(radial artifact post --profile bob --request "$REQUEST_V1" \
  --title 'Queue route and verdict form' --body-file plan-v1.md)
radial review post --profile alice --subject "$PLAN_V1" --verdict request_changes

REQUEST_V2=$(radial request create --profile alice --goal "$GOAL" \
  --type plan --assignee "$BOB" --based-on "$PLAN_V1")
PLAN_V2=$(radial artifact post --profile bob --request "$REQUEST_V2" \
  --prev "$PLAN_V1" --title 'Queue route and verdict form' --body-file plan-v2.md)
radial review post --profile alice --subject "$PLAN_V2" --verdict approve

radial goal show "$GOAL" --json > before.json
radial member remove --profile alice --space "$SPACE" --actor "$BOB"
`;

Deno.test("two people on different PDSes take a plan through review", async (t) => {
  const machine = new Machine();
  const alice = new Person(await createAccount("a", "alice"), machine);
  const bob = await createAccount("b", "bob");
  const cwd = tempDir({ "plan-v1.md": "First plan\n", "plan-v2.md": "Second plan\n" });
  const script = `set -eo pipefail; program=("$@"); radial() { "\${program[@]}" "$@"; }\n${LOOP}`;
  const env = await machine.env({
    ALICE: alice.handle,
    BOB: bob.handle,
    ALICE_APP_PASSWORD: alice.account.password,
    BOB_APP_PASSWORD: bob.password,
  });
  const printed = await output(["bash", "-c", script, "loop", ...programCommand("radial")], {
    cwd,
    env,
  });
  const before = JSON.parse(readFileSync(join(cwd, "before.json"), "utf8"));

  await t.step("each write prints its pinned ref and nothing else", () => {
    assert.equal(printed.split("\n").length, 4);
    for (const line of printed.split("\n")) assert.match(line, PINNED);
  });

  await t.step("the two versions are one unit, each with its own verdict", () => {
    assert.equal(before.units.length, 1);
    assert.deepEqual(
      before.units[0].versions.map((it) => [it.body.trim(), it.approval, it.author]),
      [["First plan", "changes_requested", bob.did], ["Second plan", "approved", bob.did]],
    );
    assert.deepEqual(before.requests.map((it) => it.state), ["done", "done"]);
  });

  await t.step("removal revokes the exact grant and retains nothing", async () => {
    const [grant, , , removal] = printed.split("\n");
    assert.equal((await alice.record(removal)).grant, grant.split("#")[0]);
    const after = await alice.json`goal show ${before.uri}`;
    assert.deepEqual(after.units, []);
    assert.deepEqual(after.requests.map((it) => it.state), ["held", "held"]);
    await alice.refused(/member/, words`member remove --actor ${bob.handle}`);
  });

  await t.step("adding the member again restores their records", async () => {
    await alice.ok`member add --actor ${bob.did}`;
    assert.deepEqual((await alice.json`goal show ${before.uri}`).units, before.units);
  });

  await t.step("sessions are stored for their owner alone, and passwords are not stored", () => {
    const files = readdirSync(machine.dataDir, { recursive: true, encoding: "utf8" })
      .map((name) => join(machine.dataDir, name)).filter((path) => statSync(path).isFile());
    const holding = (text: string) => files.filter((path) => readFileSync(path).includes(text));
    assert.deepEqual([...holding(bob.password), ...holding(alice.account.password)], []);
    assert.deepEqual(holding("refreshJwt").map((path) => statSync(path).mode & 0o777), [
      0o600,
      0o600,
    ]);
  });

  await t.step("profiles are listed, switched and logged out", async () => {
    assert.deepEqual(rows(await alice.ok`auth status`), [
      ["alice", alice.did, alice.handle, alice.account.pds, "default", "ok"],
      ["bob", bob.did, bob.handle, bob.pds, "-", "ok"],
    ]);
    await alice.ok`auth switch bob`;
    assert.ok((await alice.ok`goal create --title Mine`).startsWith(`at://${bob.did}/`));
    await alice.ok`auth logout`;
    const left = await alice.ok`auth status --offline --json`;
    assert.deepEqual(JSON.parse(left).map((it) => it.profile), ["alice"]);
    assert.doesNotMatch(left, /Jwt/);
  });
});

Deno.test("logging in", async (t) => {
  const { handle, password, pds, did } = await createAccount("a", "carol");
  const machine = new Machine();
  const login = (identifier: string, input: string, ...more: string[]) =>
    machine.radial([...words`auth login --password-stdin --identifier ${identifier}`, ...more], {
      input,
    });

  await t.step("bad input gets one line and stores nothing", async () => {
    assertRefusal(await login(handle, "wrong\n"), /password/, 1);
    assertRefusal(await login("nobody-at-all.a.test", password), /nobody-at-all\.a\.test/, 1);
    assertRefusal(await login(handle, password, "--pds", "http://localhost:9"), /localhost:9/, 1);
    assertRefusal(await login(handle, "\n"), /empty/, 2);
    assertRefusal(await machine.radial(words`auth status`), /auth login/, 1);
  });

  await t.step("a password is never taken from the arguments, nor repeated", async () => {
    for (const extra of [["--password", password], [`--pass=${password}`], [password]]) {
      const result = await machine.radial([...words`auth login --identifier ${handle}`, ...extra]);
      assertRefusal(result, /--password-stdin|--help/, 2);
      assert.ok(!result.stderr.includes(password));
    }
  });

  await t.step("--pds overrides the identity's PDS, and a CRLF ends a password", async () => {
    const email = handle.replace(".", "@");
    const { stdout, stderr } = await login(email, `${password}\r\n`, "--pds", pds, "--json");
    assert.equal(JSON.parse(stdout || "{}").did, did, stderr);
  });

  await t.step("a terminal is asked, and does not show the password", async () => {
    await using child = new Child(inTerminal(["auth", "login"]), {
      env: await new Machine().env(),
    });
    await child.waitFor("Handle: ");
    child.stdin.write(`${handle}\r`);
    await child.waitFor("App password: ");
    child.stdin.write(`${password}\r`);
    await child.waitFor(`Logged in as ${handle}`);
    assert.ok(!child.output.includes(password));
  });
});
