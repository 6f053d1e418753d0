import assert from "node:assert/strict";
import { connect } from "../../core/sqlite-file.ts";

Deno.test("a read that failed leaves nothing behind for the next", () => {
  const db = connect(":memory:");
  const sql = "SELECT json(?) AS value";
  assert.throws(() => db.get(sql, ["{"]), /malformed JSON/);
  assert.deepEqual(db.get(sql, ["[ 1 ]"]), { value: "[1]" });
  assert.equal(db.get("SELECT 1 WHERE false"), undefined);
  db.close();
});
