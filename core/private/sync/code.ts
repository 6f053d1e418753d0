// A project that `radiald up` made is a path on its founder's machine, which nobody else can fetch
// from. So a member asks that machine for a git pack of an artifact's commit. The one who wants it
// leaves a note in the space's `code` folder, and whichever process holds the endpoint puts the pack
// beside it.
import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { startGit, tryGit } from "../../git/run.ts";
import { namesIn, readStored, writeStored } from "../../stored.ts";
import { writeChunks } from "../files.ts";
import { RejectedDataError } from "../rejected.ts";
import type { PrivateSpace } from "../space.ts";
import type { Channel } from "../wire/channel.ts";
import type { Message, MessageOf } from "../wire/messages.ts";

const MAX_PACK_BYTES = 4 * 2 ** 30;

/** An artifact's URI, and commits that the asker has with all their history. */
export type CodeWish = Omit<MessageOf<"code">, "t">;

/** Has the next full round fetch a pack to `path`. Disposing of it removes both note and pack. */
export async function wishForCode(
  space: PrivateSpace,
  wish: CodeWish,
): Promise<Disposable & { path: string }> {
  const stem = join(folderOf(space), randomUUID());
  await writeStored(`${stem}.json`, wish, { fsync: false });
  return {
    path: `${stem}.pack`,
    [Symbol.dispose](): void {
      for (const ending of [".json", ".pack"]) rmSync(stem + ending, { force: true });
    },
  };
}

export async function pullCode(space: PrivateSpace, open: () => Promise<Channel>): Promise<void> {
  for (const name of namesIn(folderOf(space)).filter((name) => name.endsWith(".json"))) {
    const note = join(folderOf(space), name);
    const [wish, path] = [readStored<CodeWish>(note), note.replace(/json$/, "pack")];
    if (!wish || existsSync(path)) continue;
    using channel = await open();
    await channel.send({ t: "code", ...wish });
    const first = await channel.receive(["chunk", "absent"]);
    if (first.t === "chunk") await writeChunks(path, chunksFrom(channel, first));
  }
}

async function* chunksFrom(
  channel: Channel,
  reply: MessageOf<"chunk" | "done">,
): AsyncGenerator<Uint8Array> {
  for (let size = 0; reply.t === "chunk"; reply = await channel.receive(["chunk", "done"])) {
    if ((size += reply.bytes.length) > MAX_PACK_BYTES) {
      throw new RejectedDataError(
        "oversized blob",
        "the repository is over 4 GiB; clone it instead",
      );
    }
    yield reply.bytes;
  }
}

/** Any member can name any path and any commit, so both must have been named from this machine. */
export async function* packOf(
  { replica: { index }, home }: PrivateSpace,
  wish: CodeWish,
  signal: AbortSignal,
): AsyncGenerator<Message> {
  const artifact = index.artifact(wish.artifact);
  const project = artifact && index.project(artifact.project);
  const local = new Set(home.profiles.list().map(({ did }) => did));
  const ours = project && local.has(project.author) && local.has(artifact.author);
  if (!ours || !artifact.commit || !isAbsolute(project.gitUrl)) return yield { t: "absent" };

  const at = ["-C", project.gitUrl];
  const { stdout } = await tryGit(
    [...at, "cat-file", "--batch-check=%(objectname) %(objecttype)"],
    { input: [artifact.commit, ...wish.have].join("\n") + "\n", signal },
  );
  const [tip, ...shared] = [...stdout.matchAll(/^(\w+) commit$/gm)].map(([, commit]) => commit);
  if (tip !== artifact.commit) return yield { t: "absent" };
  const input = [tip, ...shared.map((commit) => `^${commit}`)].join("\n") + "\n";
  const packing = [...at, "pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet"];
  const { child, exited } = startGit(packing, { input, signal });
  exited.catch(() => {});
  try {
    for await (const bytes of child.stdout) yield { t: "chunk", bytes };
    yield { t: (await exited).code === 0 ? "done" : "absent" };
  } finally {
    child.kill();
  }
}

function folderOf({ replica }: PrivateSpace): string {
  return join(replica.directory, "code");
}
