import assert from "node:assert/strict";
import { isValidDid, isValidHandle } from "@atproto/syntax";
import * as fc from "fast-check";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { addressRange } from "../../core/identity/address.ts";
import { pauseAskedFor, request, SilentError } from "../../core/identity/http.ts";
import { parseDocument } from "../../core/identity/resolve.ts";
import { isDid, isHandle } from "../../core/identity/syntax.ts";
import { latestRevision } from "../../core/pds/records.ts";
import { createAccount } from "../../rig/accounts.ts";
import { interceptFetch, openWorkspace, serve, withEnv } from "./team.ts";

/** A public address that is only ever classified: these tests let no request leave for it. */
const PUBLIC_PLC = "https://1.2.3.4";

Deno.test("a handle counts only if it and its DID name each other, and is then known offline", async () => {
  const [alice, bob] = await Promise.all([createAccount("a"), createAccount("b")]);
  await using workspace = openWorkspace();
  await workspace.identities.document(alice.did);
  assert.equal(workspace.identities.handleOf(alice.did), undefined);
  {
    using _ = interceptFetch(async (url, send) =>
      url.pathname === `/${bob.did}`
        ? Response.json({ ...await (await send()).json(), alsoKnownAs: [`at://${alice.handle}`] })
        : send()
    );
    await assert.rejects(workspace.identities.resolveActor(bob.handle), /does not claim it/);
    await workspace.identities.learnHandles([
      alice.did,
      bob.did,
      "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa",
    ]);
  }
  await using later = openWorkspace(workspace.directory);
  using net = interceptFetch(() => Promise.reject(new TypeError("offline")));
  await later.identities.learnHandles([alice.did, bob.did]);
  assert.deepEqual([alice, bob].map(({ did }) => later.identities.handleOf(did)), [
    alice.handle,
    undefined,
  ]);
  assert.equal(later.identities.didOf(`@${alice.handle}`), alice.did);
  assert.deepEqual(net.calls, []);
  later.identities.expire(alice.did);
  assert.equal((await later.identities.document(alice.did)).pds, alice.pds);
  await assert.rejects(later.identities.document(alice.did, { fresh: true }), UnavailableError);
});

Deno.test("addresses are told apart, in every spelling", () => {
  const ranges = {
    public: ["1.2.3.4", "2606:4700::1", "64:ff9b::102:304"],
    local: [
      "127.0.0.2",
      "10.1.2.3",
      "172.16.0.1",
      "192.168.1.1",
      "100.64.0.1",
      "::1",
      "fd12::1",
      "::ffff:10.0.0.1",
      "64:ff9b::a00:1",
    ],
    forbidden: [
      "169.254.1.1",
      "::ffff:169.254.1.1",
      "fe80::1",
      "0.0.0.0",
      "::",
      "224.0.0.1",
      "fd00:ec2::254",
      "2002:a00:1::",
    ],
  };
  for (const [range, addresses] of Object.entries(ranges)) {
    for (const address of addresses) assert.equal(addressRange(address), range, address);
  }
});

Deno.test("with a public PLC directory, no one else's document leads to this network", async (t) => {
  let visits = 0;
  await using inside = serve(() => (visits++, Response.json({ cid: "c", rev: "r" })));
  const { port } = inside.addr;
  const did = "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa";
  let endpoint;
  using _env = withEnv({ RADIAL_PLC_URL: PUBLIC_PLC });
  using _net = interceptFetch((url, send) => {
    if (url.port === String(port)) return send();
    if (url.pathname.startsWith("/xrpc")) return Response.redirect(inside.url, 302);
    return Response.json({
      id: did,
      verificationMethod: [{ id: "#atproto", type: "Multikey", publicKeyMultibase: "z1" }],
      service: [{ id: "#atproto_pds", serviceEndpoint: endpoint }],
    });
  });

  await t.step("by address, name, redirect or did:web", async () => {
    const hosts = ["localhost", "127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"];
    for (endpoint of [...hosts.map((host) => `https://${host}:${port}`), inside.url, PUBLIC_PLC]) {
      await assert.rejects(latestRevision(openWorkspace(), did), /not a public address/, endpoint);
    }
    await assert.rejects(
      latestRevision(openWorkspace(), `did:web:localhost%3A${port}`),
      /not a public address/,
    );
    endpoint = PUBLIC_PLC.replace("https", "http");
    await assert.rejects(latestRevision(openWorkspace(), did), /does not use https/);
    assert.equal(visits, 0);
  });

  await t.step("unless the user logged in to that very server", async () => {
    const workspace = openWorkspace();
    endpoint = inside.url;
    await workspace.profiles.save({
      kind: "session",
      name: "me",
      did: "did:web:me.example",
      pds: inside.url,
      pdsChosen: true,
    });
    assert.equal(await latestRevision(workspace, did), "r");
  });
});

Deno.test("a 429 is waited out if brief, and otherwise reported with no further request", async () => {
  const pauses = ["0", "0", undefined, "3600"];
  await using server = serve(() => {
    const pause = pauses.shift();
    return pause
      ? new Response("", { status: 429, headers: { "retry-after": pause } })
      : new Response("ok");
  });
  using net = interceptFetch();
  assert.equal(new TextDecoder().decode(await request(server.url)), "ok");
  for (const _ of [1, 2]) {
    await assert.rejects(request(server.url), {
      name: "UnavailableError",
      message: /try again in 3\d\d\d s/,
    });
  }
  assert.equal(net.calls.length, 4);

  const pause = (headers, attempt = 0) => pauseAskedFor(new Headers(headers), attempt, 1e6);
  assert.equal(pause({ "ratelimit-reset": "1030" }), 30_000);
  assert.equal(pause({ "retry-after": new Date(1e6 + 9000).toUTCString() }), 9000);
  assert.deepEqual([pause({}), pause({ "retry-after": "soon" }, 2)], [500, 2000]);
});

Deno.test("a server that hangs or trickles is given up on", async () => {
  const done = Promise.withResolvers();
  await using server = serve(async ({ url }) => {
    if (url.endsWith("/hang")) return await done.promise.then(() => new Response());
    let timer;
    return new Response(
      new ReadableStream({
        start: (stream) => void (timer = setInterval(() => stream.enqueue(new Uint8Array(1)), 20)),
        cancel: () => clearInterval(timer),
      }),
    );
  });
  for (const path of ["/trickle", "/hang"]) {
    await assert.rejects(request(server.url + path, { silenceMs: 200 }), SilentError);
  }
  done.resolve();
});

Deno.test("handles and DIDs are judged as the reference library judges them", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  fc.assert(
    fc.property(
      text("a", "Z", "9", ".", ".", "-", "_", "b".repeat(31)),
      (s) => isHandle(s) === isValidHandle(s),
    ),
    { seed: 1, numRuns: 3000 },
  );
  fc.assert(
    fc.property(
      text("a", "Z", "9", ":", ":", "%", "/", "-"),
      (s) => isDid(`did:${s}`) === isValidDid(`did:${s}`),
    ),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("any DID document gives a web origin or a refusal", () => {
  const junk = fc.jsonValue({ maxDepth: 1 });
  const list = (fields) =>
    fc.oneof(junk, fc.array(fc.oneof(junk, fc.record(fields)), { maxLength: 3 }));
  const document = fc.record({
    id: fc.constant("did:web:a.example"),
    alsoKnownAs: junk,
    service: list({
      id: fc.constant("#atproto_pds"),
      serviceEndpoint: fc.oneof(junk, fc.webUrl(), fc.constant("file:///x")),
    }),
    verificationMethod: list({
      id: fc.constant("#atproto"),
      publicKeyMultibase: fc.oneof(junk, fc.string()),
    }),
  });
  fc.assert(
    fc.property(document, (value) => {
      try {
        assert.match(parseDocument(value.id, value).pds, /^https?:\/\/[^/@]+$/);
      } catch (error) {
        if (!(error instanceof RadialError)) throw error;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
