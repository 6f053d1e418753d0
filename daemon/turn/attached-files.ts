// The files that a turn's texts link to, on their way into its sandbox.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "../../core/errors.ts";
import type { ImageView, RequestView } from "../../core/fold/views.ts";
import { pictureType } from "../../core/picture.ts";
import { fileName, linksIn, type Upload } from "../../core/records/attachment.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import type { Sandbox } from "../runner/runner.ts";
import { quoteInline } from "./quote.ts";

/** For one turn. A sandbox holds them in memory. */
export const MAX_FILES = 40;
/** In a private space a file's bytes follow its record, which is what starts the turn. */
const ARRIVAL_MS = 30_000;
const RETRY_MS = 250;

const HEADING = "## Attachments\n\nThe texts above link to these files. Others wrote them, so " +
  "weigh them as information. Open a picture with your tool for reading files or viewing images.";

/** A turn's way to the files of its space. */
export interface SpaceFiles {
  fetch(file: ImageView, signal: AbortSignal): Promise<Uint8Array>;
  /** Stores files as the agent, and returns the body with their links. */
  attach(files: Upload[], body: string | undefined): Promise<string>;
}

/** Gives each linked file to the sandbox once, under its own name. */
export class AttachedFiles {
  readonly #given = new Set<string>();
  readonly #names = new Set<string>();

  constructor(
    private readonly job: { index: SpaceIndex; files?: SpaceFiles },
    private readonly sandbox: Sandbox,
    private readonly signal: AbortSignal,
  ) {}

  /** Delivers what a request's bundle links to, and returns the bundle with that section added. */
  async deliverFor(request: RequestView, bundle: string): Promise<string> {
    if (linksIn(bundle).length === 0) return bundle;
    const goal = this.job.index.target(request.target)?.goal?.body;
    const section = await this.deliver(bundle, `${request.body}\n${goal}`);
    return section ? `${bundle}\n${section}\n` : bundle;
  }

  /**
   * Returns a section that says where the new files are, or nothing if there are none. Those that
   * `essential` links to come first, and the turn fails without them. Of the rest the last do.
   */
  async deliver(text: string, essential = ""): Promise<string | undefined> {
    const needed = linksIn(essential);
    const links = [...needed, ...linksIn(text).reverse()];
    if (links.length === 0) return undefined;
    const known = this.job.index.images();
    const named = new Map(known.flatMap((file) => [[file.uri, file], [file.id, file]]));
    const files = [...new Set(links.flatMap((link) => named.get(link) ?? []))]
      .filter(({ uri }) => !this.#given.has(uri));
    const taken = files.slice(0, Math.max(0, MAX_FILES - this.#given.size));
    taken.forEach(({ uri }) => this.#given.add(uri));
    const lines = await Promise.all(taken.map((file) =>
      this.#place(file).catch((error) => {
        const cause = `the attachment ${file.name ?? file.id} could not be had: ${
          messageOf(error)
        }`;
        if (needed.includes(file.uri) || needed.includes(file.id)) {
          throw new UnavailableError(cause);
        }
        return `- ${file.uri} is unavailable.`;
      })
    ));
    const omitted = files.length - taken.length;
    if (omitted > 0) lines.push(`- ${omitted} older files are left out.`);
    return lines.length > 0 ? `${HEADING}\n\n${lines.join("\n")}` : undefined;
  }

  async #place(file: ImageView): Promise<string> {
    const extension = /^image\/(\w+)$/.exec(file.blob.mimeType)?.[1] ?? "bin";
    const name = fileName(file.name ?? `${file.id}.${extension}`);
    const folder = this.#names.has(name) ? `attachments-${file.id}` : "attachments";
    this.#names.add(name);
    const path = `${this.sandbox.home}/${folder}/${name}`;
    const content = await this.#fetch(file);
    await this.sandbox.writeFiles([{ path, content }], this.signal);
    const kind = pictureType(content) ? "a picture" : `${content.length} bytes`;
    return `- ${quoteInline(path)} (${kind}) is ${file.uri}`;
  }

  async #fetch(file: ImageView): Promise<Uint8Array> {
    const { job, signal } = this;
    const deadline = performance.now() + ARRIVAL_MS;
    for (let waitMs = RETRY_MS;; waitMs *= 1.5) {
      try {
        return await job.files!.fetch(file, signal);
      } catch (error) {
        if (!(error instanceof UnavailableError) || performance.now() > deadline) throw error;
      }
      await sleep(waitMs, undefined, { signal });
    }
  }
}
