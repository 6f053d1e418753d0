// How soon the review page shows its first file. Each run opens a change that the server has never
// read, so it includes the fetch from the publisher's PDS.
import process from "node:process";
import type { Page } from "playwright-core";
import { postArtifact } from "../../core/actions/artifact.ts";
import { recordChange } from "../../core/actions/change.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import { login } from "../../core/pds/login.ts";
import { shortId } from "../../core/records/id.ts";
import { Workspace } from "../../core/workspace.ts";
import { buildChange } from "../../daemon/git/change.ts";
import { Mirror } from "../../daemon/git/mirror.ts";
import { createAccount } from "../../rig/accounts.ts";
import { launchBrowser, openApp, startWeb, visit } from "../../rig/browser.ts";
import { distDirectory } from "../../rig/dist.ts";
import { createRepository, git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { type Files, tempDir } from "../../rig/temp.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";

const FILES = 300;
const LINES = 200;
/** Replaced in each file, which makes 68 changed lines, and 20,400 in all. */
const EDITED = 34;

function sources(count: number, edition: number): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, file) => {
    const lines = Array.from({ length: LINES }, (_, line) => {
      const value = (file * 7919 + line * 104_729 + (line < EDITED ? edition : 0)).toString(36);
      return `export const value${line} = compute("${value}", ${line}, options);\n`;
    });
    const name = String(file).padStart(3, "0");
    return [`src/part${name.slice(0, 2)}/file${name}.ts`, lines.join("")];
  }));
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const machine = new Machine({ packed: distDirectory() !== undefined });
  const workspace = new Workspace(machine.dataDir);
  await using _closing = { [Symbol.asyncDispose]: () => workspace.close() };
  const signIn = async (profile: string): Promise<ActionContext["actor"]> => {
    const { handle: identifier, password, did } = await createAccount();
    await login(workspace, { profile, identifier, password });
    return { profile, did };
  };
  const [person, agent] = [await signIn("person"), await signIn("agent")];
  const bus = await workspace.bus(newSpaceUri(person.did));
  const [asPerson, asAgent] = [{ bus, actor: person }, { bus, actor: agent }];
  await createSpace(asPerson, { name: "Bench" });
  await addMember(asPerson, { did: agent.did, kind: "agent", role: "member" });
  const repository = await createRepository(sources(FILES, 0));
  const baseCommit = await git(repository.path, "rev-parse", "main");
  const project = await createProject(asPerson, { name: "app", gitUrl: repository.path });
  const { signal } = new AbortController();
  const mirror = new Mirror({
    ...{ directory: `${tempDir()}/mirror`, scratch: tempDir(), signal },
    remote: () => Promise.resolve({ url: repository.path, env: { PATH: process.env.PATH } }),
  });

  let edition = 0;
  const publish = async (count: number): Promise<string> => {
    const commit = await repository.commit(sources(count, ++edition), { branch: `b${edition}` });
    await mirror.refresh(signal);
    const goal = await createGoal(asPerson, { project: project.uri, title: `Change ${edition}` });
    const request = await createRequest(asPerson, { type: "implementation", target: goal.uri });
    const work = { request, title: "A change", body: "Done.", commit, baseCommit };
    const artifact = await postArtifact(asAgent, work);
    const change = await buildChange(mirror, { commit, baseCommit, earlier: [] }, signal);
    await recordChange(asAgent, { artifact, ...change, withheld: false });
    return shortId(artifact.uri);
  };

  await using web = await startWeb(machine, "--profile", "person");
  await using browser = await launchBrowser();
  const page = await openApp(browser, web);
  const samples = await interleave({
    small: async () => await timeOpening(page, await publish(1)),
    large: async () => await timeOpening(page, await publish(FILES)),
  }, { runs: quick ? 3 : 15 });
  return [figure({
    name: "review: first file of a 300-file, 20,000-line change, against a one-file change",
    value: samples.large,
    baseline: samples.small,
    unit: "ms",
    atMost: 2,
  })];
}

/** From following a link, in a freshly loaded app, to the frame that holds the first lines. */
async function timeOpening(page: Page, id: string): Promise<number> {
  await visit(page, "/members");
  await page.getByRole("heading", { name: "Members" }).first().waitFor();
  return await page.evaluate((id) =>
    new Promise<number>((resolve) => {
      const link = document.body.appendChild(document.createElement("a"));
      link.href = location.pathname.replace("members", `review/${id}`);
      const start = performance.now();
      const look = (): void => {
        if (
          !document.querySelector(".file .lines")?.getBoundingClientRect()
        ) requestAnimationFrame(look);
        else resolve(performance.now() - start);
      };
      link.click();
      look();
    }), id);
}
