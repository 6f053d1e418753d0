// Commands on a goal with a long thread of long messages, against a tenth of the thread. Both spaces
// are on a real PDS, which each command syncs with first.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createAccount } from "../../rig/accounts.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";
import { generateCorpus, publishCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { timeProgram } from "./program.ts";

const MESSAGE_BYTES = 50_000;
const GROWTH = 10;

/** What a terminal gets with no `--limit`. */
const FIRST_PAGE = ["--limit", "30"];

const COMMANDS: Record<string, (goal: string) => string[]> = {
  "the first page of goal show": (goal) => ["goal", "show", goal, ...FIRST_PAGE],
  "message post": (goal) => ["message", "post", "--goal", goal, "--body", "One more"],
  "goal close": (goal) => ["goal", "close", goal],
};

type Sampler = (command: string, peaksMb: number[]) => Promise<number>;

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const messages = quick ? 600 : 5000;
  const [large, small] = [await threadOf(messages), await threadOf(messages / GROWTH)];
  const figures = [];
  for (const command of Object.keys(COMMANDS)) {
    const peaks = { large: [] as number[], small: [] as number[] };
    const ms = await interleave(
      { large: () => large(command, peaks.large), small: () => small(command, peaks.small) },
      { runs: quick ? 3 : 15 },
    );
    const name = `${command}, ${messages.toLocaleString("en")} messages of 50 KB against ${
      messages / GROWTH
    }`;
    figures.push(
      figure({ name, value: ms.large, baseline: ms.small, unit: "ms", atMost: 1.5 }),
      figure({
        name: `${name}: peak memory`,
        value: peaks.large,
        baseline: peaks.small,
        unit: "MB",
        atMost: 1.5,
      }),
    );
  }
  return figures;
}

/** Publishes a space of two members, which its founder's machine joins. */
async function threadOf(longThread: number): Promise<Sampler> {
  const accounts = [await createAccount("a"), await createAccount("a")];
  const corpus = generateCorpus({
    records: longThread + 20,
    members: accounts.map(({ did }) => did),
    longThread,
    messageBytes: MESSAGE_BYTES,
  });
  await publishCorpus(corpus, accounts);
  const goal = corpus.records.find(({ kind }) => kind === "goal")!.uri;
  const machine = new Machine();
  await machine.login(accounts[0]);
  await machine.ok(["space", "join", corpus.space]);

  const env = await machine.env();
  const report = join(tempDir(), "peak");
  const time = [await program("time", { apt: ["time"] }), "--format=%M", `--output=${report}`];
  return async (command, peaksMb) => {
    const words = COMMANDS[command](goal);
    const ms = await timeProgram([...time, ...programCommand("radial"), ...words], { env });
    peaksMb.push(Number(readFileSync(report, "utf8")) * 1024 / 1e6);
    return ms;
  };
}
