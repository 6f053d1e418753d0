// What a person waits for, with the real Claude Code: from `radial run` to the model's first call,
// and from an implementation's submission to its first check.
import process from "node:process";
import { startGitServer } from "../../rig/git.ts";
import { type Model, shell, startModel } from "../../rig/model.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { commit, Desk, workingCopy } from "./desk.ts";
import { createSample } from "./dispatch-repository.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { cold, dockerRun, warm } from "./first-call.ts";

/** With what it needs, this is over 40,000 files, and quick for npm to install. */
const DEPENDENCIES = { "@mui/icons-material": "7.3.1" };
const FEW_DEPENDENCIES = { lodash: "4.17.21" };
const NOW = "date +%s%3N";
const SUBMIT_WORK = `${NOW} >work && git add work && git commit -qm Work && ` +
  `git push -q origin HEAD && radial artifact submit --title Work --body "submitted $(${NOW})"`;

/** Runs npm in a new container, on a copy of these files, and returns what `then` prints. */
function npm(files: Record<string, string>, words: string, then: string): Promise<string> {
  const { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: authorities } = wayOut();
  const flags = [
    ...["--volume", `${tempDir(files)}:/work`, "--workdir", "/work", "--user", "0"],
    ...rig().namespacePid
      ? ["--env", `https_proxy=${HTTPS_PROXY.replace("127.0.0.1", rig().gateway)}`]
      : [],
    ...authorities
      ? ["--volume", `${authorities}:/ca.pem:ro`, "--env", "NODE_EXTRA_CA_CERTS=/ca.pem"]
      : [],
  ];
  return dockerRun(flags, ["sh", "-c", `npm ${words} --no-audit --no-fund >&2 && ${then}`]);
}

async function check(desk: Desk, model: Model): Promise<number> {
  // A real agent works for minutes, so the daemon has finished whatever it began meanwhile.
  model.script = async ({ step }) =>
    step === 0 ? (await desk.settle(), { run: SUBMIT_WORK }) : { text: "Done." };
  await desk.radial("run", "--type", "implementation", "Do the next step");
  const { id } = JSON.parse((await desk.radial("artifact", "list", "--json")).stdout)
    .filter(({ type }: { type: string }) => type === "implementation")
    .sort((a: { createdAt: string }, b: { createdAt: string }) =>
      a.createdAt < b.createdAt ? 1 : -1
    )[0];
  const { stdout } = await desk.radial("artifact", "show", id, "--json");
  const time = (word: string): number => Number(new RegExp(`${word} (\\d+)`).exec(stdout)![1]);
  await desk.settle();
  return time("checked") - time("submitted");
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using server = await startGitServer();
  await using model = await startModel(undefined, rig().gateway);
  const env = { ...model.env, ...wayOut(), NO_PROXY: `localhost,127.0.0.1,${rig().gateway}` };
  const { url } = await createSample(server, 3000);
  await using bare = await new Desk(await workingCopy(url), env).start();
  await using full = new Desk(await workingCopy(url), env);
  const manifest = JSON.stringify({ dependencies: quick ? FEW_DEPENDENCIES : DEPENDENCIES });
  const lock = await npm(
    { "package.json": manifest },
    "install --package-lock-only",
    "cat package-lock.json",
  );
  const project = { "package.json": manifest, "package-lock.json": lock };
  await commit(full.root, { ...project, ".nvmrc": "22\n" });
  await full.start();
  await full.radial("project", "edit", "project", "--check", `it=echo checked $(${NOW})`);
  const count =
    'radial artifact submit --title Files --body "$(node -v) $(find node_modules -type f | wc -l)"';
  model.script = shell(() => [count]);
  const [, files] = /v22\S+ (\d+)/.exec((await full.radial("run", "Count the files")).stdout)!;
  if (!quick && Number(files) < 40_000) throw new Error(`only ${files} files were installed`);
  await full.settle();

  const runs = quick ? 2 : 5;
  const calls = await interleave({
    cold: () => cold(bare, model),
    bare: () => warm(bare, model),
    full: () => warm(full, model),
  }, { runs });
  process.stderr.write(`${await bare.steps()}\n${await full.steps()}\n`);
  const checks = await interleave({
    ours: () => check(full, model),
    async fresh() {
      const began = Date.now();
      return Number(await npm(project, "ci", NOW)) - began;
    },
  }, { runs: quick ? 1 : 3, warmUp: 0 });
  return [
    row("command to first model call, 3,000 files", calls.bare, calls.cold, 0.15),
    row(
      `the same with a toolchain and ${files} files of dependencies`,
      calls.full,
      calls.bare,
      1.5,
    ),
    row("submission to the first check's start", checks.ours, checks.fresh, 0.1),
  ];
}

function row(name: string, value: number[], baseline: number[], atMost: number): Figure {
  return figure({ name, value, baseline, unit: "ms", atMost });
}
