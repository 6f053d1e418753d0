// A turn's Git LFS server: the batch API and the basic transfer adapter. What a turn uploads stays
// in a directory of its own, and reaches the remote only with a push that names it.
import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { messageOf, RadialError } from "../../../core/errors.ts";
import { type GitOptions, reasonIn, startGit, tryGit } from "../../../core/git/run.ts";
import { parseJson } from "../../../core/text/json.ts";
import * as lfs from "../../git/lfs.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Remote } from "../../git/remote.ts";
import { usesLfs } from "../../git/tree.ts";
import { removeTree } from "../../remove-tree.ts";
import type { TurnSite } from "../attachment.ts";
import { readBody } from "../proxy.ts";

/** For one turn. */
export const MAX_LFS_UPLOAD_BYTES = 4 * 2 ** 30;
const MAX_BATCH_BYTES = 1024 * 1024;
const OIDS_PER_PUSH = 500;
const OBJECT = /^\/objects\/([0-9a-f]{64})\/(\d{1,15})$/;

const batch = z.object({
  operation: z.enum(["download", "upload"]),
  objects: z.array(z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().min(0) })),
});

export class LfsServer {
  readonly #storage: string;
  #received = 0;

  /** `url` is where the turn reaches it. */
  constructor(
    private readonly mirror: Mirror,
    site: TurnSite,
    private readonly url: string,
    private readonly writable: boolean,
  ) {
    this.#storage = join(mirror.scratch, `lfs-${randomUUID()}`);
    site.signal.addEventListener("abort", () => void removeTree(this.#storage).catch(() => {}));
  }

  /** `path` follows `url`. */
  async answer(
    path: string,
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const reply = (status: number, body: unknown): void =>
      void response.writeHead(status, { "content-type": "application/vnd.git-lfs+json" })
        .end(JSON.stringify(body));
    const [, oid, size] = OBJECT.exec(path) ?? [];
    try {
      if (path === "/objects/batch") reply(200, await this.#batch(request));
      else if (oid === undefined) reply(404, { message: "only LFS objects are served here" });
      else if (request.method !== "PUT") await this.#download(oid, Number(size), response, signal);
      else reply(200, await this.#upload(oid, request, signal));
    } catch (error) {
      if (response.headersSent) response.destroy();
      else reply(422, { message: messageOf(error) });
    }
  }

  /** Sends the remote the objects that a push's new commits point to. `options` can read those. */
  async forward(tip: string, options: GitOptions, remote: Remote): Promise<void> {
    const { mirror } = this;
    if (!await usesLfs(tip, mirror.options(options))) return;
    const added = await mirror.git([
      ...[
        "rev-list",
        "--objects",
        "--no-object-names",
        `--filter=blob:limit=${lfs.MAX_POINTER_BYTES}`,
      ],
      ...[tip, "--not", "--all", "--"],
    ], options);
    const read = ["cat-file", "--batch-check=%(objecttype) %(objectname)"];
    const types = await mirror.git(read, { ...options, input: added && `${added}\n` });
    const input = [...types.matchAll(/^blob (\w+)$/gm)].map(([, id]) => `${id}\n`).join("");
    const oids = new Set(
      lfs.pointersIn(await mirror.git(["cat-file", "--batch"], { ...options, input })),
    );
    const unsent = [...oids].filter((oid) =>
      !existsSync(lfs.objectPath(lfs.storageOf(mirror), oid))
    );
    const absent = unsent.find((oid) => !existsSync(lfs.objectPath(this.#storage, oid)));
    if (absent !== undefined) {
      throw new RadialError(
        `the LFS object ${absent.slice(0, 12)} has not been uploaded: run ` +
          "`git lfs push origin HEAD`, and push again",
      );
    }
    for (let at = 0; at < unsent.length; at += OIDS_PER_PUSH) {
      const args = [
        "lfs",
        "push",
        "--object-id",
        "origin",
        ...unsent.slice(at, at + OIDS_PER_PUSH),
      ];
      const { code, stderr } = await tryGit(args, {
        ...lfs.reaching(mirror, remote, this.#storage),
        signal: options.signal,
      });
      if (code !== 0) throw new RadialError(`the remote refused an LFS file: ${reasonIn(stderr)}`);
    }
  }

  async #batch(request: IncomingMessage): Promise<unknown> {
    const body = await readBody(request, MAX_BATCH_BYTES);
    const { data } = batch.safeParse(parseJson(body?.toString() ?? ""));
    if (data === undefined) throw new RadialError("this is not a Git LFS batch request");
    const { operation } = data;
    const objects = data.objects.map(({ oid, size }) => {
      const action = { href: `${this.url}/objects/${oid}/${size}` };
      const had = operation === "upload" && this.#storageWith(oid) !== undefined;
      return { oid, size, authenticated: true, ...had ? {} : { actions: { [operation]: action } } };
    });
    return { transfer: "basic", objects };
  }

  #storageWith(oid: string): string | undefined {
    return [this.#storage, lfs.storageOf(this.mirror)]
      .find((storage) => existsSync(lfs.objectPath(storage, oid)));
  }

  async #download(
    oid: string,
    size: number,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const { mirror } = this;
    const storage = this.#storageWith(oid) ?? lfs.storageOf(mirror);
    const options = lfs.reaching(mirror, await mirror.remote(signal), storage);
    const input = lfs.formatPointer(oid, size);
    const { child, exited } = startGit(["lfs", "smudge"], { ...options, input, signal });
    // It prints the pointer if it fails, so what is sent is the object that it stores.
    child.stdout.resume();
    const { stderr } = await exited;
    const path = lfs.objectPath(storage, oid);
    if (!existsSync(path)) throw new RadialError(`the remote has not sent it: ${reasonIn(stderr)}`);
    await pipeline(createReadStream(path), response.writeHead(200), { signal });
  }

  async #upload(oid: string, request: IncomingMessage, signal: AbortSignal): Promise<unknown> {
    if (!this.writable) throw new RadialError("this turn only reads the repository");
    const path = lfs.objectPath(this.#storage, oid);
    const partial = `${path}.${randomUUID()}`;
    const hash = createHash("sha256");
    const count = (bytes: number): number => this.#received += bytes;
    await mkdir(dirname(path), { recursive: true });
    try {
      await pipeline(
        async function* (): AsyncGenerator<Uint8Array> {
          for await (const chunk of request) {
            if (count(chunk.length) > MAX_LFS_UPLOAD_BYTES) {
              throw new RadialError(
                `a turn may upload ${MAX_LFS_UPLOAD_BYTES / 2 ** 30} GiB at most`,
              );
            }
            hash.update(chunk);
            yield chunk;
          }
        },
        createWriteStream(partial),
        { signal },
      );
      if (hash.digest("hex") !== oid) throw new RadialError("the content does not match its id");
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
    return {};
  }
}
