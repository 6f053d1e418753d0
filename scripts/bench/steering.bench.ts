// From the start of a steering message's write to its arrival on the harness's input.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { steerRequest } from "../../core/actions/steer.ts";
import { Workspace } from "../../core/workspace.ts";
import { createRepository } from "../../rig/git.ts";
import { until } from "../../rig/until.ts";
import { Desk, workingCopy } from "./desk.ts";
import { type BenchOptions, type Figure, figure, timed } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

/** It notes the time of each message, and says that it has heard it, as Claude Code does. */
const HARNESS = `#!/bin/bash
while read -r line; do
  echo "$EPOCHREALTIME" >>/work/notes/heard
  [[ $line =~ \\"uuid\\":\\"[^\\"]*\\" ]] && echo "{\\"type\\":\\"user\\",\\"isReplay\\":true,\${BASH_REMATCH[0]}}"
done
`;
/** For the receipt of the message before to be written. */
const PAUSE_MS = 150;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const root = await workingCopy((await createRepository({ "README.md": "A sample.\n" })).path);
  const image = await instantImage(HARNESS);
  await using desk = await new Desk(root, { ANTHROPIC_API_KEY: "made-up-key" }).start({ image });
  await using _watching = await desk.machine.spawn("radial", ["run", "Listen"], { cwd: root });
  const sandboxes = join(desk.machine.dataDir, "sandboxes");
  const file = await until(() =>
    readdirSync(sandboxes).map((name) => join(sandboxes, name, "work/notes/heard")).find(existsSync)
  );
  await desk.settle();

  await using stack = new AsyncDisposableStack();
  const workspace = stack.adopt(new Workspace(desk.machine.dataDir), (it) => it.close());
  const bus = await workspace.bus(workspace.spaces()[0].uri);
  const { index } = bus.replica;
  const { name } = workspace.profiles.list().find(({ did }) => did === index.space().founder)!;
  const person = { bus, actor: workspace.profiles.actor(name) };
  const [request] = index.requests({ states: ["open"] });
  const [value, baseline]: number[][] = [[], []];
  for (let sent = 1; sent <= (quick ? 10 : 40); sent++) {
    const began = performance.timeOrigin + performance.now();
    baseline.push(await timed(() => steerRequest(person, { request, body: `Change ${sent}.` })));
    await sleep(PAUSE_MS);
    value.push(
      Number(await until(() => readFileSync(file, "utf8").split("\n")[sent])) * 1000 - began,
    );
  }
  const measure = "a steering message to the harness's input, against one local write";
  return [figure({ name: measure, value, baseline, unit: "ms", atMost: 2 })];
}
