import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { postArtifact } from "../../core/actions/artifact.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { runGit } from "../../core/git/run.ts";
import { packOf } from "../../core/private/sync/code.ts";
import { git } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { commit, makeCheckout } from "../up/desk.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

scenario("a machine sends only the commits that it delivered, from its own projects", async () => {
  const root = await makeCheckout("app");
  const shared = await git(root, "rev-parse", "HEAD");
  const secret = await commit(root, { "draft.txt": "not delivered\n" });
  const ann = await (await Person.create()).found(root);
  const bob = await ann.recruit();
  const [{ uri: hers }] = ann.index.space().projects;
  const { uri: his } = await createProject(await bob.acting(), { name: "other", gitUrl: root });
  await exchange(ann, bob);
  const asked = async (author: Person, project: string, commit: string) => {
    const context = await author.acting();
    const { uri: target } = await createGoal(context, { project, title: "Fly" });
    const request = await createRequest(context, { target, type: "plan" });
    const { uri } = await postArtifact(context, { request, title: "Fly", body: "Up", commit });
    await exchange(ann, bob);
    return await Array.fromAsync(packOf(ann.space, { artifact: uri, have: [] }, NEVER));
  };

  assert.deepEqual(await asked(bob, hers, secret), [{ t: "absent" }]);
  assert.deepEqual(await asked(ann, his, secret), [{ t: "absent" }]);
  const replies = await asked(ann, hers, shared);
  assert.deepEqual(replies.pop(), { t: "done" });
  const copy = tempDir();
  await git(copy, "init");
  const input = ReadableStream.from([Buffer.concat(replies.map(({ bytes }) => bytes))]);
  await runGit(["index-pack", "--stdin"], { cwd: copy, input });
  assert.equal(await git(copy, "cat-file", "-t", shared), "commit");
  await assert.rejects(git(copy, "cat-file", "-t", secret));
});
