import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseRef } from "../../core/records/ref.ts";
import { formatRef } from "../../core/records/uri.ts";
import { isKind, problemWith } from "../../core/records/validate.ts";
import { SCHEMAS } from "../../core/records/schemas.ts";
import { parseFindings } from "../../core/text/findings.ts";
import { clip, safeLine, safeText } from "../../core/text/terminal.ts";
import { cidOf, SPACE } from "./team.ts";

const RUNS = { seed: 20270101, numRuns: 500 };
const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."\x1b\r\n\t\x9b\u202e/#:. "),
    fc.string({ unit: "binary", maxLength: 1 }),
  ),
});

Deno.test("a ref reads back as it was printed, with stray whitespace too", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[\w:~-][\w.:~-]{0,40}$/), fc.nat(), (rkey, n) => {
      const ref = { uri: `at://did:plc:abc/app.bsky.feed.post/${rkey}`, cid: cidOf({ n }) };
      assert.deepEqual(parseRef(` ${formatRef(ref)}\r\n`), ref);
      assert.deepEqual(parseRef(ref.uri), { uri: ref.uri });
    }),
    RUNS,
  );
});

Deno.test("a damaged ref is refused by name, or read as exactly what it says", () => {
  const good = formatRef({ uri: SPACE, cid: cidOf({}) });
  fc.assert(
    fc.property(fc.nat(good.length), anyText, (at, noise) => {
      const text = good.slice(0, at) + noise + good.slice(at + 1);
      let locator;
      try {
        locator = parseRef(text);
      } catch (error) {
        return assert.match(error.message, /is not a record reference/);
      }
      assert.equal(locator.cid ? formatRef(locator) : locator.uri, text.trim());
    }),
    RUNS,
  );
  assert.throws(() => parseRef("at://did:plc:" + "a.".repeat(1e6)), /is not a record reference/);
});

Deno.test("findings read the same whatever their case and spacing", () => {
  const loose = '[{" Severity": "ERROR ", "Body": " Leak\\n", "path": null, "line": "7"}]';
  assert.deepEqual(parseFindings(loose, "f.json"), [{ severity: "error", body: "Leak", line: 7 }]);
});

Deno.test("any JSON is either findings or refused with the file's name", () => {
  const entry = fc.dictionary(
    fc.constantFrom("severity", "body", "path", "line", "__proto__"),
    fc.oneof(fc.constantFrom("info", "x", 3), fc.jsonValue({ maxDepth: 1 })),
  );
  fc.assert(
    fc.property(
      fc.oneof(fc.json(), anyText, fc.array(entry, { maxLength: 2 }).map(JSON.stringify)),
      (text) => {
        let findings;
        try {
          findings = parseFindings(text, "f.json");
        } catch (error) {
          return assert.match(error.message, /^f\.json/);
        }
        for (const { severity, body } of findings) assert.ok(severity && body);
      },
    ),
    RUNS,
  );
});

Deno.test("the validator gives a reason for any junk, and never throws", () => {
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(SCHEMAS)), fc.jsonValue(), (kind, value) => {
      assert.equal(typeof problemWith(kind, value), "string");
    }),
    RUNS,
  );
  assert.equal(isKind("constructor"), false);
});

Deno.test("nobody's text can disturb a row or the terminal", () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 1, max: 9 }), (text, length) => {
      assert.doesNotMatch(safeLine(text), /[\p{Cc}\u202e\u2028]/u);
      assert.doesNotMatch(safeText(text).replace(/[\t\n]/g, ""), /[\p{Cc}\u202e]/u);
      assert.ok(clip(text, length).length <= length && clip(text, length).isWellFormed());
    }),
    RUNS,
  );
});
