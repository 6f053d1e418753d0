// Queries of a large space against a small one: as a command, and within a process that stays up.
// The generated texts draw on 45 words, so each of those is in most records.
import { search } from "../../core/operations/read/search.ts";
import type { Context, InputTo } from "../../core/operations/operation.ts";
import { Workspace } from "../../core/workspace.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { generateCorpus, storeCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";
import { timeProgram } from "./program.ts";

const SMALL_SPACE = 1000;
/** In this many messages, spread over the space's history, whatever its size. */
const RARE = { text: "zebra 缓存", messages: 10 };

const QUERIES: Record<string, InputTo<typeof search>> = {
  "the commonest word": { text: "the" },
  "three common words": { text: "queue retry limit" },
  "the start of a common word": { text: "migr" },
  "a common word, filtered": { text: "cache", kind: ["review"], project: "service-1" },
  "a rare word": { text: "zebra" },
  "a rare and a common word": { text: "zebra the" },
  "a Chinese word": { text: "缓存" },
};

interface Searched extends AsyncDisposable {
  inProcess(input: InputTo<typeof search>): Promise<number>;
  asCommand(text: string): Promise<number>;
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const records = quick ? 5 * SMALL_SPACE : 100_000;
  await using large = await spaceOf(records);
  await using small = await spaceOf(SMALL_SPACE);
  const figures: Figure[] = [];
  const compare = async (what: string, time: (space: Searched) => Promise<number>) => {
    const { value, baseline } = await interleave(
      { value: () => time(large), baseline: () => time(small) },
      { runs: quick ? 5 : 60, warmUp: 2 },
    );
    const name = `${what}, at ${records.toLocaleString("en")} records against 1,000`;
    figures.push(figure({ name, value, baseline, unit: "ms", atMost: 2 }));
  };
  for (const [name, input] of Object.entries(QUERIES)) {
    await compare(`search for ${name}`, (space) => space.inProcess(input));
  }
  for (const text of ["the", "zebra"]) {
    await compare(`radial search ${text}`, (space) => space.asCommand(text));
  }
  return figures;
}

async function spaceOf(records: number): Promise<Searched> {
  const machine = new Machine();
  const corpus = generateCorpus({ records });
  const messages = corpus.records.filter(({ kind }) => kind === "message");
  for (let n = 0; n < RARE.messages; n++) {
    const { value } = messages[Math.floor(n * messages.length / RARE.messages)];
    (value as { body: string }).body += ` the ${RARE.text}`;
  }
  storeCorpus(machine.dataDir, corpus);
  const workspace = new Workspace(machine.dataDir);
  const { index } = await workspace.replica(corpus.space);
  await index.prepareSearch();
  const env = await machine.env();
  return {
    inProcess: (input) =>
      timed(async () => {
        const { items } = await search.run({ index } as Context, input);
        if (items.length === 0) throw new Error(`nothing was found for ${input.text}`);
      }),
    asCommand: (text) =>
      timeProgram([...programCommand("radial"), "search", text, "--offline"], { env }),
    [Symbol.asyncDispose]: () => workspace.close(),
  };
}
