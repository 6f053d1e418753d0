// A space on a real replica whose writes travel nowhere, for tests of the fold and the actions.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { encode } from "@atcute/cbor";
import * as CID from "@atcute/cid";
import { sha256 } from "@noble/hashes/sha2.js";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createSpace } from "../../core/actions/space.ts";
import { localBase } from "../../core/git/local.ts";
import { nextTid } from "../../core/records/tid.ts";
import { recordUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { openReplica } from "../../core/replica/file.ts";

export const did = (name) => `did:web:${name}.test`;
export const SPACE = recordUri(did("founder"), "space", "3lbq5zs3wvc2a");

export const cidOf = (value) => CID.toString(CID.fromDigest(0x71, sha256(encode(value))));

export function scratchReplica() {
  const directory = mkdtempSync(join(tmpdir(), "replica-"));
  const replica = openReplica(directory, SPACE);
  return Object.assign(replica, {
    [Symbol.dispose]() {
      replica.close();
      rmSync(directory, { recursive: true });
    },
  });
}

/** The founder, the humans `ann` and `ben`, the agents `bot` and `cog`, a project and a goal. */
export async function startTeam(project = {}) {
  const replica = scratchReplica();
  /** Stores a record without the checks of an action, as another implementation might write it. */
  const put = (name, kind, value, rkey = nextTid()) => {
    const uri = recordUri(name.startsWith("did:") ? name : did(name), kind, rkey);
    const record = typed(kind, { space: SPACE, createdAt: new Date().toISOString(), ...value });
    const cid = cidOf(record);
    replica.apply({ puts: [{ uri, cid, rev: nextTid(), value: record }] }, problemWith);
    return { uri, cid };
  };
  const bus = {
    replica,
    write: (actor, writes) =>
      Promise.resolve(writes.map(({ kind, rkey, value, mode }) => {
        const held = mode === "create" && replica.record(recordUri(actor.did, kind, rkey));
        return held ? { uri: held.uri, cid: held.cid } : put(actor.did, kind, value, rkey);
      })),
  };
  const as = (name) => ({ bus, actor: { profile: name, did: did(name) }, localBase });
  await createSpace(as("founder"), { name: "Team" });
  for (
    const [name, kind] of Object.entries({ ann: "human", ben: "human", bot: "agent", cog: "agent" })
  ) {
    await addMember(as("founder"), { did: did(name), kind, role: "member" });
  }
  const { uri } = await createProject(as("founder"), {
    name: "app",
    gitUrl: "https://example.com/app.git",
    ...project,
  });
  const goal = await createGoal(as("founder"), { project: uri, title: "Ship it" });
  const { index } = replica;
  return {
    replica,
    index,
    as,
    put,
    project: uri,
    goal: goal.uri,
    state: (request) => index.request(request.uri).state,
    inbox: (name) => index.inbox(did(name)).map((item) => item.kind),
    [Symbol.dispose]: replica[Symbol.dispose],
  };
}
