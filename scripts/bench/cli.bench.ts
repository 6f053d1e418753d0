// Offline reads of a large space, against an empty program packed alike and against a small space.
import { Workspace } from "../../core/workspace.ts";
import { Machine, programCommand } from "../../tests/rig/machine.ts";
import { emptyProgram } from "../build/cached-binary.ts";
import { generateCorpus, storeCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { timeProgram } from "./program.ts";

const MEMBERS = 20;
const SMALL_SPACE = 1000;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const records = quick ? 2 * SMALL_SPACE : 100_000;
  const [large, small] = [await readsOf(records), await readsOf(SMALL_SPACE)];
  const empty = await emptyProgram();
  const figures = [];
  for (const read of Object.keys(large)) {
    const samples = await interleave(
      { large: large[read], small: small[read], empty: () => timeProgram([empty]) },
      { runs: quick ? 5 : 60 },
    );
    const name = `${read}, offline at ${records.toLocaleString("en")} records`;
    const measured = { value: samples.large, unit: "ms" };
    figures.push(
      figure({ ...measured, name, baseline: samples.empty, atMost: 3 }),
      figure({ ...measured, name: `${name}, against 1,000`, baseline: samples.small, atMost: 1.5 }),
    );
  }
  return figures;
}

/** Generates a space, and returns a way to time each read of it. */
async function readsOf(records: number): Promise<Record<string, () => Promise<number>>> {
  const machine = new Machine();
  const corpus = await generateCorpus({ records, members: MEMBERS });
  await storeCorpus(machine.dataDir, corpus);
  const env = await machine.env();
  const reads: Record<string, () => Promise<number>> = {};
  for (const [name, words] of Object.entries(await prepareReads(machine.dataDir, corpus.space))) {
    const args = [...words, "--offline"];
    if (await machine.ok(args) === "") throw new Error(`${name} printed nothing`);
    reads[name] = () => timeProgram([...programCommand("radial"), ...args], { env });
  }
  return reads;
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
