// Offline reads of a large space, each against an empty program packed the same way.
import { Workspace } from "../../core/workspace.ts";
import { Machine, programCommand } from "../../tests/rig/machine.ts";
import { emptyProgram } from "../build/cached-binary.ts";
import { generateCorpus, storeCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { timeProgram } from "./program.ts";

const MEMBERS = 20;
const TARGET = 3;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const records = quick ? 1000 : 100_000;
  const machine = new Machine();
  const corpus = await generateCorpus({ records, members: MEMBERS });
  await storeCorpus(machine.dataDir, corpus);
  const reads = await prepareReads(machine.dataDir, corpus.space);
  const [empty, env] = [await emptyProgram(), await machine.env()];

  const figures = [];
  for (const [name, words] of Object.entries(reads)) {
    const args = [...words, "--offline"];
    if (await machine.ok(args) === "") throw new Error(`${name} printed nothing`);
    const { ours, base } = await interleave({
      ours: () => timeProgram([...programCommand("radial"), ...args], { env }),
      base: () => timeProgram([empty], { env }),
    }, { runs: quick ? 5 : 60 });
    const label = `${name}, offline at ${records.toLocaleString("en")} records`;
    figures.push(figure({ name: label, value: ours, baseline: base, unit: "ms", atMost: TARGET }));
  }
  return figures;
}

/** Shows the listed goal that holds the most, and reads the fullest inbox. */
async function prepareReads(dataDir: string, space: string): Promise<Record<string, string[]>> {
  const workspace = new Workspace(dataDir);
  const { index } = await workspace.replica(space);
  const most = <T>(items: T[], size: (item: T) => number): T =>
    items.toSorted((a, b) => size(b) - size(a))[0];
  const goal = most(
    index.goals({ state: "live", limit: 30 }),
    ({ counts }) => counts.units + counts.messages,
  );
  const { did } = most(index.space().members, (member) => index.inbox(member.did).length);
  const session = { handle: "reader.test", pds: "http://localhost", accessJwt: "", refreshJwt: "" };
  await workspace.profiles.save({
    kind: "session",
    name: "reader",
    did,
    pdsChosen: false,
    ...session,
  });
  await workspace.close();
  return {
    "goal list": ["goal", "list"],
    "goal show": ["goal", "show", goal.id],
    inbox: ["inbox"],
  };
}
