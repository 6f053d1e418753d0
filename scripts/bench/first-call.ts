// The two ways from a command to the real Claude Code's first model call.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { INSIDE, toolsDirectory } from "../../daemon/runner/layout.ts";
import { output } from "../../rig/child.ts";
import { git } from "../../rig/git.ts";
import { type Model, shell } from "../../rig/model.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";
import type { Desk } from "./desk.ts";

const SUBMIT_PLAN = 'radial artifact submit --title Plan --body "version $(cat VERSION)"';

export async function dockerRun(
  flags: string[],
  command: string[],
  input?: string,
): Promise<string> {
  const client = await program("docker", { apt: ["docker.io"] });
  return await output([client, "run", "--rm", "-i", ...flags, DEFAULT_IMAGE, ...command], {
    input,
  });
}

/** Has the model run `commands`, and returns when its first call of `work` came. */
async function firstCall(
  model: Model,
  commands: string[],
  work: () => Promise<unknown>,
): Promise<number> {
  let at: number | undefined;
  model.script = (call) => (at ??= performance.now(), shell(() => commands)(call));
  await work();
  model.calls.length = 0;
  if (at === undefined) throw new Error("the model was never called");
  return at;
}

/** `radial run`, and then a wait for the daemon to be ready for the next. */
export async function warm(desk: Desk, model: Model): Promise<number> {
  let began = 0;
  const at = await firstCall(model, [SUBMIT_PLAN], async () => {
    const ran = await desk.radial("run", "Plan the next step");
    began = ran.began;
    const version = readFileSync(join(desk.root, "VERSION"), "utf8").trim();
    if (!ran.stdout.includes(`version ${version}`)) throw new Error("a turn had a stale commit");
  });
  await desk.settle();
  return at - began;
}

/** A shallow clone, a new container, and the daemon's own copy of the harness. */
export async function cold({ root, machine }: Desk, model: Model): Promise<number> {
  const harness = readdirSync(toolsDirectory(machine.dataDir)).find((it) =>
    it.startsWith("claude")
  );
  const clone = tempDir();
  const variables = {
    HOME: "/tmp",
    ANTHROPIC_API_KEY: model.key,
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  const flags = [
    ...["--volume", `${clone}/repo:/work`, "--workdir", "/work"],
    ...["--volume", `${toolsDirectory(machine.dataDir)}:${INSIDE.tools}:ro`],
    ...Object.entries(variables).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
  ];
  const claude = [`${INSIDE.tools}/${harness}/path/claude`, "-p", "--dangerously-skip-permissions"];
  const began = performance.now();
  return await firstCall(model, [], async () => {
    await git(clone, "clone", "--quiet", "--depth", "1", `file://${root}`, "repo");
    await dockerRun(flags, claude, "Plan the next step");
  }) - began;
}
