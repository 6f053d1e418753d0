// The worker that has a space's replica. It answers each tab as `radial web` would.
import { abortable } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import type { AnyOperation, WriteContext } from "../../core/operations/operation.ts";
import * as spacePages from "../../core/operations/pages/space.ts";
import { readImage } from "../../core/operations/resolve.ts";
import { blobType, readAttachment } from "../../core/picture.ts";
import { indexDigest } from "../../core/replica/digest.ts";
import { type Opening, type TabCalls, Wire, type WorkerCalls } from "../wire.ts";
import { type OpenSpace, openSpace } from "./space.ts";

const NEVER = new AbortController().signal;

/** The calls of `cli/web/machine.ts` that every page makes. The rest are refused. */
const WITHOUT_MACHINE: Record<string, (space: OpenSpace) => unknown> = {
  freshness: ({ live }) => ({ failures: live.failures, partial: live.partial }),
  daemon: () => "stopped",
  turns: () => [],
};

const tabs = new Set<Wire<TabCalls>>();
const named = new Set<string>();
/** All tabs share one sign-in, so the last that asked for a write sends what is due. */
let sender: Wire<TabCalls>;
let opened: Promise<OpenSpace> | undefined;

addEventListener("message", ({ data, ports: [port] }: MessageEvent<Opening>) => {
  opened ??= openSpace(data, {
    async send(url, { method, headers, body, signal }) {
      const answer = sender.call("send", url, { method, headers, body });
      return new Response(...await abortable(answer, signal ?? NEVER));
    },
    onProgress: (progress) => tabs.forEach((tab) => tab.call("progress", progress).catch(() => {})),
    onBroken(discarded): void {
      // The tabs ask the next worker for what this one leaves unanswered.
      for (const tab of tabs) tab.cut();
      discarded.then(() => postMessage("broken"));
    },
  });
  const tab: Wire<TabCalls> = new Wire(port, callsOn(opened, () => tab));
  tabs.add(tab);
});

/** The pages that a visit starts on do not wait for the other operations to load. */
async function operationNamed(name: string): Promise<AnyOperation | undefined> {
  if (Object.hasOwn(spacePages, name)) return Reflect.get(spacePages, name);
  const reading = await import("./reading.ts");
  if (Object.hasOwn(reading, name)) return Reflect.get(reading, name);
  return (await import("../../core/operations/catalogue.ts")).offeredBy("web").get(name);
}

function callsOn(opened: Promise<OpenSpace>, tab: () => Wire<TabCalls>): WorkerCalls {
  const writerOf = async (viewer: string | undefined): Promise<WriteContext> => {
    const { live, contextOf } = await opened;
    const context = contextOf(viewer);
    await live.readyToWrite();
    sender = tab();
    const warn = (text: string): void => void tab().call("warn", text).catch(() => {});
    return { ...context, warn, bus: live.bus, actor: context.me() };
  };
  return {
    open: async () => void await opened,
    caughtUp: async () => (await opened).live.firstSync,
    async ask(viewer, name, input) {
      const space = await opened;
      if (viewer && !named.has(viewer)) {
        named.add(viewer);
        void space.live.learnNames([viewer]);
      }
      if (Object.hasOwn(WITHOUT_MACHINE, name)) return JSON.stringify(WITHOUT_MACHINE[name](space));
      const operation = await operationNamed(name);
      if (!operation) {
        throw new RadialError(
          "this needs a daemon or git, which a browser does not have; use `radial web` on a machine that does",
        );
      }
      const context = operation.writes ? await writerOf(viewer) : space.contextOf(viewer);
      const run = (): unknown => operation.run(context as WriteContext, JSON.parse(input));
      return JSON.stringify(await (operation.writes ? run() : space.live.read(run)) ?? null);
    },
    nextVersion: async (seen) => (await opened).live.version(seen, NEVER),
    async attachFile(viewer, file) {
      const { attachFile } = await import("../../core/operations/writes.ts");
      const bytes = await readAttachment(file.name, file.stream());
      return (await attachFile.run(await writerOf(viewer), { name: file.name, bytes })).body;
    },
    async readFile(name) {
      const { bus } = (await opened).live;
      const { author, blob } = readImage(bus.replica.index, name);
      const bytes = await bus.getBlob(author, blob.ref.$link);
      // Its bytes decide its type, so none is ever markup.
      return new Blob([bytes as BlobPart], { type: blobType(bytes) });
    },
    async describe() {
      const { live, stored } = await opened;
      await live.firstSync;
      return { stored, digest: indexDigest(live.bus.replica.index) };
    },
  };
}
