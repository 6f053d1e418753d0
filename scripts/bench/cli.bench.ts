// Offline reads of a large space, against an empty program packed alike and against a small space.
// Then commands and MCP calls on a real PDS, against the same with a tenth of the thread or team.
// @ts-types="@modelcontextprotocol/sdk/client"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
// @ts-types="@modelcontextprotocol/sdk/client/stdio"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Workspace } from "../../core/workspace.ts";
import { createAccount } from "../../rig/accounts.ts";
import { Machine, programCommand } from "../../rig/machine.ts";
import { tempDir } from "../../rig/temp.ts";
import { emptyProgram } from "../build/cached-binary.ts";
import { generateCorpus, publishCorpus, storeCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave, timed } from "./figure.ts";
import { timeProgram } from "./program.ts";

const MEMBERS = 20;
const SMALL_SPACE = 1000;
/** The large case has this many times the input, and may take no more than as many times as long. */
const GROWTH = 10;

type Timings = Record<string, () => Promise<number>>;

export default async function (options: BenchOptions): Promise<Figure[]> {
  return [...await offlineReads(options), ...await growth(options)];
}

async function offlineReads({ quick }: BenchOptions): Promise<Figure[]> {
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
async function readsOf(records: number): Promise<Timings> {
  const machine = new Machine();
  const corpus = await generateCorpus({ records, members: MEMBERS });
  await storeCorpus(machine.dataDir, corpus);
  const env = await machine.env();
  const reads: Timings = {};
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

async function growth({ quick }: BenchOptions): Promise<Figure[]> {
  const cases = [{
    unit: "messages",
    size: quick ? 500 : 5000,
    open: (longThread: number) => liveSpace({ members: 2, longThread }),
    timings: ["goal show", "message list", "message post", "MCP show_goal", "MCP list_messages"],
  }, {
    unit: "members",
    size: quick ? 20 : 200,
    open: (members: number) => liveSpace({ members, longThread: 0 }),
    timings: ["first sync", "member list", "message post", "MCP show_space"],
  }];
  const figures = [];
  for (const { unit, size, open, timings } of cases) {
    await using large = await open(size);
    await using small = await open(size / GROWTH);
    for (const name of timings) {
      const samples = await interleave(
        { large: large.timings[name], small: small.timings[name] },
        { runs: quick ? 2 : 5 },
      );
      figures.push(figure({
        name: `${name} at ${size.toLocaleString("en")} ${unit}, against ${size / GROWTH}`,
        value: samples.large,
        baseline: samples.small,
        unit: "ms",
        atMost: GROWTH,
      }));
    }
  }
  return figures;
}

/** A space published by real accounts, which its founder's machine has joined. */
async function liveSpace(
  { members, longThread }: { members: number; longThread: number },
): Promise<{ timings: Timings } & AsyncDisposable> {
  const accounts = [];
  while (accounts.length < members) accounts.push(await createAccount("a"));
  const corpus = generateCorpus({
    records: longThread + 10 * members,
    members: accounts.map(({ did }) => did),
    longThread,
  });
  await publishCorpus(corpus, accounts);
  const goal = corpus.records.find(({ kind }) => kind === "goal")!.uri;
  const machine = new Machine();
  await machine.login(accounts[0]);
  await machine.ok(["space", "join", corpus.space]);

  const env = await machine.env();
  const radial = programCommand("radial");
  const run = (...words: string[]) => () => timeProgram([...radial, ...words], { env });
  const client = new Client({ name: "bench", version: "1" });
  const [command, ...args] = [...radial, "mcp"];
  await client.connect(new StdioClientTransport({ command, args, env }));
  const call = (name: string, input = {}) => () =>
    timed(async () => {
      const { isError, content } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(JSON.stringify(content));
    });
  const timings: Timings = {
    "first sync": () => run("space", "join", corpus.space, "--data-dir", tempDir())(),
    "goal show": run("goal", "show", goal),
    "member list": run("member", "list"),
    "message list": run("message", "list", "--goal", goal),
    "message post": run("message", "post", "--goal", goal, "--body", "One more"),
    "MCP show_goal": call("show_goal", { goal }),
    "MCP show_space": call("show_space"),
    "MCP list_messages": call("list_messages", { goal }),
  };
  return { timings, [Symbol.asyncDispose]: () => client.close() };
}
