import { text } from "node:stream/consumers";
import { Keeper } from "../../daemon/kept/keeper.ts";
import { KeptStore } from "../../daemon/kept/store.ts";
import { git } from "../../rig/git.ts";
import { output } from "../../rig/child.ts";
import { makeCheckout, never, testRunner, TURN } from "../../rig/runner.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";

const FILES = 1000;
const EDIT = `for file in src/*; do sed -i 's/old/new/' "$file"; done; echo edited`;

/** From a sandbox that has its checkout to the harness's exit, which is when the outcome is known. */
export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using runner = await testRunner();
  const store = new KeptStore({ dataDir: runner.dataDir, days: 1, totalMb: 4096, log: () => {} });
  const files = Object.fromEntries(
    Array.from({ length: FILES }, (_, n) => [`src/${n}.ts`, `const old${n} = 1;\n`.repeat(150)]),
  );
  const saving: number[] = [];
  const removing: number[] = [];
  let turns = 0;

  async function turn(keep: boolean): Promise<number> {
    const checkout = await makeCheckout({ ...runner, owner: undefined }, files);
    await git(checkout, "init", "--quiet");
    await git(checkout, "add", "--all");
    await git(checkout, "commit", "--quiet", "--message", "Start");
    await git(checkout, "update-ref", "refs/remotes/origin/HEAD", "HEAD");
    const { owner } = runner;
    if (owner) await output(["chown", "-R", `${owner.uid}:${owner.gid}`, checkout]);
    const sandbox = await runner.acquire(TURN, never);
    const cwd = await sandbox.attachCheckout(checkout, { writable: true }, never);
    const ended = new AbortController();
    const request = `request ${++turns}`;
    const names = { space: "", unit: request, request, type: "implementation", profile: "" };
    const facts = { ...names, turn: turns, repository: { url: "", mirror: "" } };
    const tools = { store, runner, image: TURN.image, signal: ended.signal, notice: () => {} };
    const keeper = keep ? new Keeper({ ...tools, facts }) : undefined;
    const ms = await timed(async () => {
      await keeper?.restore(sandbox, cwd, "HEAD");
      await keeper?.begin();
      const said = await text(sandbox.exec({ argv: ["sh", "-c", EDIT], cwd, env: {} }).stdout);
      if (said !== "edited\n") throw new Error("the files were not edited");
    });
    ended.abort();
    const cleanUp = await timed(() => keeper?.end(false) ?? sandbox.destroy());
    if (keep && !store.get(turns)) throw new Error("the edits were not kept");
    (keep ? saving : removing).push(ms + cleanUp);
    return ms;
  }
  const { kept, lost } = await interleave({ kept: () => turn(true), lost: () => turn(false) }, {
    runs: quick ? 2 : 11,
  });
  await store.close();
  const name = "a turn that edits 1,000 files, with its work kept";
  return [
    figure({ name, value: kept, baseline: lost, unit: "ms", atMost: 1.05 }),
    figure({
      name: "the same, if it is cut short, until its work is packed and its sandbox gone",
      value: saving,
      baseline: removing,
      unit: "ms",
      atMost: 1.25,
    }),
  ];
}
