import { randomBytes } from "node:crypto";
import * as CID from "@atcute/cid";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { postMessage } from "../../core/actions/message.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { Actor, Bus, Write } from "../../core/bus.ts";
import { nextTid } from "../../core/records/tid.ts";
import { recordUri } from "../../core/records/uri.ts";
import { problemWith, typed } from "../../core/records/validate.ts";
import { openReplica } from "../../core/replica/file.ts";
import type { Submission } from "../../daemon/turn/job.ts";
import { tempDir } from "../../rig/temp.ts";

export const ALICE: Actor = { profile: "alice", did: `did:plc:${"a".repeat(24)}` };
export const BOT: Actor = { profile: "bot", did: `did:plc:${"b".repeat(24)}` };

export type Team = Awaited<ReturnType<typeof createTeam>>;

export async function randomCid(): Promise<string> {
  return CID.toString(await CID.create(0x71, randomBytes(16)));
}

/** A person, an agent, a project and a goal, written by the real actions straight to a replica. */
export async function createTeam(project: object = {}) {
  const replica = openReplica(tempDir(), newSpaceUri(ALICE.did));
  const { index } = replica;
  async function write({ did }: Actor, writes: Write[]) {
    const puts = await Promise.all(writes.map(async ({ kind, rkey, value }) => ({
      uri: recordUri(did, kind, rkey),
      cid: await randomCid(),
      rev: nextTid(),
      value: JSON.parse(JSON.stringify(typed(kind, value))),
    })));
    replica.apply({ puts }, problemWith);
    return puts.map(({ uri, cid }) => ({ uri, cid }));
  }
  const bus = { replica, write } as Bus;
  const alice = { bus, actor: ALICE };
  const bot = { bus, actor: BOT };
  await createSpace(alice, { name: "Turns" });
  await addMember(alice, { did: BOT.did, kind: "agent", role: "member" });
  const settings = { name: "widget", gitUrl: "https://git.test/widget.git", ...project };
  const { uri: projectUri } = await createProject(alice, settings);
  const { uri: goal } = await createGoal(alice, {
    project: projectUri,
    title: "Speed up the widget",
    body: "It takes a minute.",
  });

  async function request(type: string, input: object = {}) {
    const { uri } = await createRequest(alice, { target: goal, type, assignee: BOT.did, ...input });
    return index.request(uri)!;
  }
  return {
    replica,
    index,
    alice,
    bot,
    goal,
    project: index.project(projectUri)!,
    request,
    /** A finished artifact by the agent. */
    async artifact(type: string, content: object = {}, input: object = {}) {
      const defaults = { request: await request(type, input), title: "Title", body: "Body" };
      return await postArtifact(bot, { ...defaults, ...content });
    },
    async record({ kind, input }: Submission) {
      if (kind === "artifact") await postArtifact(bot, input);
      else if (kind === "review") await postReview(bot, input);
      else await postMessage(bot, input);
    },
    [Symbol.dispose]: () => replica.close(),
  };
}
