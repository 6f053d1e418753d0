import assert from "node:assert/strict";
import { login } from "../../core/pds/login.ts";
import { listRecords } from "../../core/pds/records.ts";
import { xrpc } from "../../core/pds/xrpc.ts";
import { nextTid } from "../../core/records/tid.ts";
import { collectionOf, recordUri } from "../../core/records/uri.ts";
import { Workspace } from "../../core/workspace.ts";
import { createAccount } from "../../rig/accounts.ts";
import { tempDir } from "../../rig/temp.ts";

export const createdAt = "2026-01-01T00:00:00.000Z";

/** A workspace that closes with its scope. */
export function openWorkspace(directory = tempDir()) {
  const workspace = new Workspace(directory);
  return Object.assign(workspace, { [Symbol.asyncDispose]: () => workspace.close() });
}

export async function logIn(workspace, account, profile?) {
  const { name } = await login(workspace, {
    profile,
    identifier: account.handle,
    password: account.password,
  });
  return workspace.profiles.actor(name);
}

/** Calls the account's PDS as some other client of theirs would. */
export function asClient(account, nsid, json) {
  return xrpc(account.pds, `com.atproto.${nsid}`, {
    json,
    token: account.accessJwt,
    trusted: true,
  });
}

export async function put(account, kind, rkey, value) {
  const collection = collectionOf(kind);
  const record = { $type: collection, createdAt, ...value };
  const { uri, cid } = await asClient(account, "repo.putRecord", {
    repo: account.did,
    collection,
    rkey,
    record,
  });
  return { uri, cid };
}

export function remove(account, kind, rkey) {
  return asClient(account, "repo.deleteRecord", {
    repo: account.did,
    collection: collectionOf(kind),
    rkey,
  });
}

export function grant(admin, space, subject, role = "member") {
  return put(admin, "addMember", nextTid(), { space, subject, kind: "human", role });
}

/** A space on the PDS whose founder has granted `members`. */
export async function foundSpace(...members) {
  const founder = await createAccount("a", "founder");
  const { uri: space } = await put(founder, "space", nextTid(), { name: "team" });
  for (const { did } of members) await grant(founder, space, did);
  return { founder, space };
}

export function message(space, body) {
  return {
    space,
    goal: recordUri("did:web:example.com", "goal", "3lbq5xmpl2k2a"),
    body,
    createdAt,
  };
}

export function say(account, space, body, rkey = nextTid()) {
  return put(account, "message", rkey, message(space, body));
}

/** Asserts that the replica holds exactly the messages that the PDS lists. */
export async function assertMirrors(workspace, replica, did) {
  const collection = collectionOf("message");
  const listed = await listRecords(workspace, did, collection);
  assert.deepEqual(
    [...replica.held(did)].filter(([uri]) => uri.includes(collection)).sort(),
    listed.filter(({ value }) => value.space === replica.space).map(({ uri, cid }) => [uri, cid])
      .sort(),
  );
}

/** Notes the requests that this process makes, and lets `alter` change or replace a reply. */
export function interceptFetch(alter = (_url, send) => send()) {
  const real = globalThis.fetch;
  const calls = [];
  globalThis.fetch = (target, init) => {
    const url = new URL(target);
    calls.push(url.pathname.split(/[./]/).at(-1));
    return Promise.resolve(alter(url, () => real(target, init), init));
  };
  return { calls, [Symbol.dispose]: () => void (globalThis.fetch = real) };
}

export function serve(handler) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  return Object.assign(server, { url: `http://localhost:${server.addr.port}` });
}

/** Sets variables until the scope ends. */
export function withEnv(variables) {
  const before = Object.keys(variables).map((name) => [name, Deno.env.get(name)]);
  for (const [name, value] of Object.entries(variables)) Deno.env.set(name, value);
  return {
    [Symbol.dispose]() {
      for (const [name, value] of before) {
        if (value === undefined) Deno.env.delete(name);
        else Deno.env.set(name, value);
      }
    },
  };
}
