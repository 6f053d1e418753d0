import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Child } from "../../rig/child.ts";
import { distDirectory } from "../../rig/dist.ts";
import { listen } from "../../rig/listen.ts";
import { streamOf } from "../../rig/model-wire.ts";
import { bundle } from "../build/bundle.ts";
import { cachedBinary } from "../build/cached-binary.ts";
import { packerOf } from "../build/programs.ts";
import { hostTarget } from "../build/targets.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";

const TOKEN = "radial-turn-0123456789abcdef";
const REPLY_DELAY_MS = 200;
const REQUEST = JSON.stringify({
  model: "claude-sonnet-4-6",
  stream: true,
  messages: [{ role: "user", content: "x".repeat(300_000) }],
});
const MEGABYTE = 1_000_000;
/** The long stream's pace: 25 MB a second, thousands of times a model's. */
const MS_PER_MEGABYTE = 40;

const [START, BLOCK, DELTA, ...END] = streamOf("messages", {
  id: "1",
  model: "claude-sonnet-4-6",
  text: "a few words of a reply ",
  usage: { input: 10, cached: 0, output: 20 },
});
const DELTAS = DELTA.repeat(Math.ceil(MEGABYTE / DELTA.length));

async function reply(response: ServerResponse, megabytes: number): Promise<void> {
  await sleep(REPLY_DELAY_MS);
  const began = performance.now();
  response.writeHead(200, { "content-type": "text/event-stream" }).write(START + BLOCK);
  for (let sent = 0; sent < megabytes; sent++) {
    if (!response.write(DELTAS)) await once(response, "drain");
    await sleep(Math.max(0, began + (sent + 1) * MS_PER_MEGABYTE - performance.now()));
  }
  response.end(END.join(""));
}

/** Milliseconds to the first and the last byte. `onMegabyte` holds the reader up while it runs. */
async function call(
  base: string,
  megabytes: number,
  onMegabyte?: () => Promise<void>,
): Promise<{ first: number; last: number }> {
  const began = performance.now();
  const response = await fetch(`${base}/v1/messages`, {
    method: "POST",
    headers: { "x-api-key": TOKEN, "x-megabytes": String(megabytes) },
    body: REQUEST,
  });
  let first = 0;
  let bytes = 0;
  for await (const { length } of response.body!) {
    first ||= performance.now() - began;
    if (bytes % MEGABYTE + length >= MEGABYTE) await onMegabyte?.();
    bytes += length;
  }
  if (!response.ok || bytes < megabytes * MEGABYTE) throw new Error(`${base} cut the reply short`);
  return { first, last: performance.now() - began };
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using provider = await listen(async (request, response) => {
    await buffer(request);
    await reply(response, Number(request.headers["x-megabytes"]));
  });
  const dist = distDirectory();
  const binary = await cachedBinary(
    await bundle("scripts/bench/broker-process.ts", "source"),
    "broker",
    hostTarget(),
    dist ? await packerOf(dist) : undefined,
  );
  await using broker = new Child([binary, provider.url, TOKEN]);
  const [url] = await broker.waitFor(/http:\S+/);
  const state = async (): Promise<{ rss: number; outputTokens: number }> =>
    await (await fetch(url)).json();
  const compare = (megabytes: number, byte: "first" | "last", runs: number) =>
    interleave({
      value: async () => (await call(`${url}/model`, megabytes))[byte],
      baseline: async () => (await call(provider.url, megabytes))[byte],
    }, { runs });
  /** Read at half the provider's pace, so that a broker without backpressure would fill up. */
  const peakMegabytes = async (megabytes: number): Promise<number> => {
    let peak = 0;
    await call(`${url}/model`, megabytes, async () => {
      await sleep(2 * MS_PER_MEGABYTE);
      peak = Math.max(peak, (await state()).rss);
    });
    return peak / MEGABYTE;
  };

  const firstByte = await compare(0, "first", quick ? 5 : 40);
  const memory = { baseline: await peakMegabytes(5), value: await peakMegabytes(50) };
  const lastByte = await compare(50, "last", quick ? 1 : 5);
  if ((await state()).outputTokens === 0) throw new Error("the broker metered nothing");
  return [
    figure({
      name: "broker: first byte of a 200 ms reply",
      ...firstByte,
      unit: "ms",
      atMost: 1.05,
    }),
    figure({ name: "broker: last byte of a 50 MB stream", ...lastByte, unit: "ms", atMost: 1.05 }),
    figure({
      name: "broker: peak memory, 50 MB against 5 MB",
      ...memory,
      unit: "MB",
      atMost: 1.25,
    }),
  ];
}
