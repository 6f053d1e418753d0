import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { P256Keypair } from "@atproto/crypto";
import { xrpc } from "../../core/pds/xrpc.ts";
import { rig } from "../../rig/state.ts";
import {
  asClient,
  assertMirrors,
  foundSpace,
  logIn,
  openWorkspace,
  remove,
  say,
  serve,
} from "./team.ts";

Deno.test("a did:web member is followed to another PDS and another signing key", async () => {
  let document;
  await using web = serve(() => Response.json(document));
  const did = `did:web:localhost%3A${web.addr.port}`;
  const publish = (didKey, pds, handle) => {
    document = {
      id: did,
      alsoKnownAs: [`at://${handle}`],
      verificationMethod: [{
        id: `${did}#atproto`,
        type: "Multikey",
        controller: did,
        publicKeyMultibase: didKey.slice("did:key:".length),
      }],
      service: [{ id: "#atproto_pds", type: "AtprotoPersonalDataServer", serviceEndpoint: pds }],
    };
  };

  /** Opens an account for the DID on a PDS, and makes that PDS its home. */
  async function moveTo(host, repo?) {
    const pds = rig().pds[host];
    const handle = `w${randomUUID().slice(0, 8)}.${host}.test`;
    const owner = await P256Keypair.create();
    publish(owner.did(), pds, handle);
    const { did: aud } = await xrpc(pds, "com.atproto.server.describeServer");
    const claims = {
      iss: did,
      aud,
      lxm: "com.atproto.server.createAccount",
      exp: Math.floor(Date.now() / 1000) + 600,
    };
    const encode = (data) => Buffer.from(data).toString("base64url");
    const unsigned = [{ typ: "JWT", alg: "ES256" }, claims].map((part) =>
      encode(JSON.stringify(part))
    ).join(".");
    const token = `${unsigned}.${encode(await owner.sign(Buffer.from(unsigned)))}`;
    const json = { did, handle, password: randomUUID(), email: handle.replace(".", "@") };
    const { accessJwt } = await xrpc(pds, "com.atproto.server.createAccount", { json, token });
    if (repo) {
      const headers = { "content-type": "application/vnd.ipld.car" };
      await xrpc(pds, "com.atproto.repo.importRepo", { body: repo, headers, token: accessJwt });
    }
    const wanted = await xrpc(pds, "com.atproto.identity.getRecommendedDidCredentials", {
      token: accessJwt,
    });
    publish(wanted.verificationMethods.atproto, pds, handle);
    await xrpc(pds, "com.atproto.server.activateAccount", { method: "POST", token: accessJwt });
    return { ...json, pds, accessJwt };
  }

  const before = await moveTo("a");
  const { space } = await foundSpace(before);
  const [kept, dropped] = [
    await say(before, space, "kept"),
    await say(before, space, "dropped", "d"),
  ];
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  assert.deepEqual(await bus.sync(), { failures: [] });
  assert(bus.replica.record(dropped.uri));

  const repo = await (await fetch(
    `${before.pds}/xrpc/com.atproto.sync.getRepo?${new URLSearchParams({ did })}`,
  )).bytes();
  const after = await moveTo("b", repo);
  await asClient(before, "server.deactivateAccount", {});
  const added = await say(after, space, "added");
  await remove(after, "message", "d");
  assert.deepEqual(await bus.sync(), { failures: [] });
  assert.deepEqual([kept, dropped, added].map(({ uri }) => !!bus.replica.record(uri)), [
    true,
    false,
    true,
  ]);
  await assertMirrors(workspace, bus.replica, did);
  assert.equal((await logIn(workspace, after)).did, did);

  // A key that changes on the same PDS shows only as a signature that the cached key rejects.
  const cached = await workspace.identities.document(did);
  cached.signingKey = (await P256Keypair.create()).did().slice("did:key:".length);
  const rotated = await say(after, space, "rotated");
  assert.deepEqual(await bus.sync(), { failures: [] });
  assert(bus.replica.record(rotated.uri));
});
