import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ControlClient } from "../../core/control/client.ts";
import { logText } from "../../core/control/log-text.ts";
import { connect } from "../../core/sqlite-file.ts";
import { judgeClock } from "../../daemon/clock.ts";
import { LedgerControl } from "../../daemon/control/control.ts";
import { serveControl } from "../../daemon/control/server.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import { readTurnLog, TurnLogFile } from "../../daemon/ledger/turn-log.ts";
import { tempDir } from "../../rig/temp.ts";

const FIXTURE = join(import.meta.dirname!, "../fixtures/ledger-1");

function fixture(sql = "", dataDir = tempDir()) {
  cpSync(FIXTURE, join(dataDir, "daemon"), { recursive: true });
  const db = connect(join(dataDir, "daemon/ledger.db"));
  db.exec(readFileSync(join(FIXTURE, "ledger.sql"), "utf8") + sql);
  db.close();
  return dataDir;
}

Deno.test("the first format is served, to its owner and a group, from however deep a path", async () => {
  const dataDir = fixture("", join(tempDir(), "deep".repeat(30)));
  const shared = join(tempDir(), "control.sock");
  const ledger = new Ledger(dataDir);
  const server = await serveControl(new LedgerControl(ledger), { dataDir, shared });
  const client = new ControlClient(dataDir);
  const modes = [client.socket, join(client.socket, ".."), shared].map((p) =>
    statSync(p).mode & 0o777
  );
  assert.deepEqual(modes, [0o600, 0o700, 0o660]);

  const [{ request, attempt }] = await client.turns({ live: true });
  assert.equal(attempt, 2);
  const text = (await Array.fromAsync(client.log(request.uri))).map(logText).join("\n");
  assert.match(text, /42 ms\] harness[^]*has not been written[^]*The plan\.$/);
  await client.resetClaim(request.uri);
  assert.deepEqual([...ledger.notes.all.values()], [{ generation: 2, round: 0, failures: 0 }]);
  await assert.rejects(Array.fromAsync(client.log("../7")), /no turn for "\.\.\/7"/);
  await assert.rejects(client.resetClaim("at://nothing"), /no turn for/);
  await server.close();
  assert.equal(await client.running(), false);
  ledger.close();
});

Deno.test("a transaction that fails leaves the outbox and the notes as they were", () => {
  const ledger = new Ledger(fixture());
  const held = () => structuredClone([ledger.outbox.all(), [...ledger.notes.all]]);
  const before = held();
  const [{ id, ...entry }] = ledger.outbox.all();
  assert.throws(() =>
    ledger.transaction(() => {
      ledger.outbox.add(entry);
      ledger.outbox.remove(id);
      ledger.notes.set(entry.subject, { generation: 9, round: 0, failures: 9 });
      throw new Error("the disk is full");
    }), /disk is full/);
  assert.deepEqual(held(), before);
  ledger.close();
});

Deno.test("a newer ledger is refused untouched", () => {
  const dataDir = fixture("PRAGMA user_version = 2;");
  const before = readFileSync(join(dataDir, "daemon/ledger.db"));
  assert.throws(() => new Ledger(dataDir), /format 2/);
  assert.deepEqual(readFileSync(join(dataDir, "daemon/ledger.db")), before);
});

Deno.test("old turns and logs go, but not work that was never written", () => {
  const dataDir = fixture("UPDATE sqlite_sequence SET seq = 6000 WHERE name = 'turns';");
  const ledger = new Ledger(dataDir);
  const { turns, outbox } = ledger;
  const { id: _, ...view } = turns.get(1)!;
  turns.keep(1, outbox.all()[0].record, "overtaken");
  for (let n = 0; n < 5; n++) {
    const { id } = turns.add({ ...view, state: "done" });
    const log = new TurnLogFile(turns.logPath(id), 1000);
    for (let line = 0; line < 100; line++) log.add({ kind: "text", text: "x".repeat(50) });
    log.close("ended");
    assert.match(readFileSync(turns.logPath(id), "utf8"), /left out.*\n.*ended"\}\n$/);
    turns.archive(id, log.bytes, 2500);
  }
  assert.deepEqual(readdirSync(join(dataDir, "daemon/logs")).sort(), ["6004.jsonl", "6005.jsonl"]);
  turns.archive(11_003, 0, 2500);
  assert.deepEqual(turns.list().map(({ id }) => id), [6005, 6004, 1]);
  assert.equal(turns.kept(1)!.kind, "artifact");
  ledger.close();
});

Deno.test("a log is read whole, up to a line that a crash cut short, and shown as text", async () => {
  const path = join(tempDir(), "1.jsonl");
  const log = new TurnLogFile(path, 1000);
  log.add({ kind: "text", text: "é\u2028\x1b[2J}" });
  log.close("ended");
  appendFileSync(path, '{"at":1,"kind":"text","text":"f() {}');
  const lines = await Array.fromAsync(readTurnLog(path, () => false));
  assert.deepEqual(lines.map(({ text }) => text), ["é\u2028\x1b[2J}", "ended"]);
  assert.ok(!logText(lines[0]).includes("\x1b"));
});

Deno.test("the clock is at fault only if every PDS that answers disagrees with it", async () => {
  const serve = (offsetMs: number) =>
    Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () =>
        new Response("{}", { headers: { date: new Date(Date.now() + offsetMs).toUTCString() } }),
    );
  await using right = serve(5000);
  await using wrong = serve(-90_000);
  const judge = (...ports: number[]) =>
    judgeClock(ports.map((port) => `http://127.0.0.1:${port}`), new AbortController().signal);
  assert.match((await judge(wrong.addr.port)).fault!, /clock is (8|9)\d s ahead/);
  assert.deepEqual(await judge(wrong.addr.port, right.addr.port), {});
  await wrong.shutdown();
  assert.deepEqual(await judge(wrong.addr.port), { unknown: true });
});
