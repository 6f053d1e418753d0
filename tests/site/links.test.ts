import assert from "node:assert/strict";
import * as fc from "fast-check";
import { recordUri } from "../../core/records/uri.ts";
import { siteLink, spaceOfLink } from "../../core/site-link.ts";
import { chunksOf } from "../../site/chunks.ts";
import { clientMetadata } from "../../site/client-metadata.ts";
import { isLocalName } from "../../site/local-names.ts";

Deno.test("a link leads back to its space, whatever page it is to", () => {
  const did = fc.stringMatching(/^did:(plc:[a-z2-7]{24}|web:[a-z]{1,9}(\.test|%3A80))$/);
  const path = fc.constantFrom("", "/", "/goals/abc", "/go?to=at://did:plc:x/#/y/z");
  fc.assert(
    fc.property(did, fc.stringMatching(/^[2-7a-z]{13}$/), path, (did, rkey, path) => {
      const space = recordUri(did, "space", rkey);
      const { href } = new URL(siteLink("https://acme.example/radial", space, path));
      assert.ok(href.startsWith("https://acme.example/radial/#/"));
      assert.equal(spaceOfLink(` ${href}\n`), space);
    }),
    { seed: 1 },
  );
  for (const other of ["https://acme.example/#/", "#/goals/abc", "#state=1&code=2"]) {
    assert.equal(spaceOfLink(other), undefined);
  }
});

Deno.test("a name that only a local network resolves is told by its form", () => {
  const local = ["router", "localhost.", "NAS.Local", "db.internal", "tv.home.arpa", "pc.lan"];
  const others = ["bsky.social", "local.example.com", "pds.homes", "milan.it"];
  assert.deepEqual([...local, ...others].filter(isLocalName), local);
});

Deno.test("a PDS's own rules accept how the site describes itself", async () => {
  const { oauthClientMetadataSchema, assertOAuthDiscoverableClientId } = await import(
    "@atproto/oauth-client"
  );
  const metadata = oauthClientMetadataSchema.parse(
    clientMetadata("https://acme.example/radial/", "atproto"),
  );
  assertOAuthDiscoverableClientId(metadata.client_id);
  assert.equal(metadata.client_id, "https://acme.example/radial/oauth-client-metadata.json");
  assert.deepEqual(metadata.redirect_uris, ["https://acme.example/radial/"]);
});

Deno.test("a stream is read in a browser that cannot iterate over one", async () => {
  assert.deepEqual(await Array.fromAsync(chunksOf.call(ReadableStream.from([1, 2]))), [1, 2]);
  let cancelled = false;
  const endless = new ReadableStream({
    pull: (queue) => queue.enqueue(1),
    cancel: () => void (cancelled = true),
  });
  for await (const _ of chunksOf.call(endless)) break;
  assert.ok(cancelled);
});
