import { abortable } from "../../core/abortable.ts";
import {
  type Devcontainer,
  findDevcontainer,
  readDevcontainer,
} from "../../core/environment/devcontainer.ts";
import { readFiles, type RepositoryFiles } from "../../core/environment/files.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import { withChanges } from "../../core/git/files.ts";
import type { Environment as Variables } from "../../core/git/run.ts";
import { timeLeft } from "../../core/recent.ts";
import { imageFor } from "../config/image.ts";
import type { RunSettings } from "../config/schema.ts";
import { type Checkout, inHistory } from "../git/tree.ts";
import type { HarnessSource } from "../harness/sources.ts";
import { DEFAULT_IMAGE } from "../image/build.ts";
import { IMAGE_MARK, IMAGE_NODE } from "../image/contents.ts";
import { openRunner } from "../runner/registry.ts";
import type { Runner, Sandbox } from "../runner/runner.ts";
import { type ImageContents, TURN_IMAGE } from "./blueprint.ts";
import { keepSweeping } from "./eviction.ts";
import { harnessToolchain } from "./harness.ts";
import { runScript } from "./script.ts";
import { SetupCache } from "./setup-cache.ts";
import { type StoredToolchain, ToolStore, type ToolStoreOptions } from "./tool-store.ts";

const REMEMBERED_COMMITS = 16;
/** A devcontainer that could not be built is not tried again for this long. */
const BUILD_RETRY_MS = 3_600_000;

export interface EnvironmentsOptions {
  /** Read at each use, so that a change to `repos` needs no restart. */
  settings: RunSettings;
  dataDir: string;
  runner: Runner;
  env: Variables;
  /** Set where a daemon may be using the same data directory. */
  guest?: boolean;
  log: ToolStoreOptions["log"];
}

export interface ImageChoice {
  image: string;
  devcontainer?: Devcontainer;
  /** What there is to say about the repository's devcontainer. */
  note?: string;
}

/** What all projects' environments share: the caches, and what is known of commits and images. */
export class Environments {
  readonly settings: RunSettings;
  readonly runner: Runner;
  readonly tools: ToolStore;
  readonly setups: SetupCache;
  /** The devcontainer's image that each project last used. */
  readonly lastImages: Map<string, string> = new Map();
  readonly #commits = new Map<string, RepositoryFiles>();
  readonly #images = new Map<string, ImageContents>();
  readonly #builds = new Map<string, { built: Promise<string>; retryAt: number }>();
  readonly #closed = new AbortController();
  readonly #stopSweeping: () => void;

  constructor(private readonly options: EnvironmentsOptions) {
    const { settings, dataDir, runner, guest, log } = options;
    const { setupCache, toolCache } = settings;
    this.settings = settings;
    this.runner = runner;
    this.setups = new SetupCache({ dataDir, guest, ...setupCache, log: (text) => log.warn(text) });
    this.tools = new ToolStore({
      dataDir,
      guest,
      runner,
      image: imageFor(settings),
      log,
      ...toolCache,
      ...settings.runner === "docker" && settings.network !== undefined && {
        openHarnessRunner: () =>
          openRunner({
            settings: {
              ...settings,
              network: undefined,
              turnTransport: "auto",
              sandbox: { ...settings.sandbox, warm: 0 },
            },
            dataDir,
            env: options.env,
            log: (text) => log.warn(text),
          }),
      },
    });
    this.#stopSweeping = keepSweeping(() => this.tools.sweep(), toolCache);
  }

  /** The image that the project's next sandbox will most likely have. */
  likelyImage(project: string): string {
    return this.lastImages.get(project) ?? imageFor(this.settings, project);
  }

  /** `checkout` must not have been in a sandbox that could write to it. */
  async filesAt(commit: string, checkout: Checkout, signal: AbortSignal): Promise<RepositoryFiles> {
    const { since } = checkout;
    const before = since && commit === checkout.commit && this.#commits.get(since.commit);
    const files = this.#commits.get(commit) ?? await readFiles(
      commit,
      inHistory(checkout, signal),
      before ? withChanges(before.entries, since.changes) : undefined,
    );
    this.#commits.delete(commit);
    this.#commits.set(commit, files);
    if (this.#commits.size > REMEMBERED_COMMITS) {
      this.#commits.delete(this.#commits.keys().next().value!);
    }
    return files;
  }

  async contentsOf(image: string, sandbox: Sandbox, signal: AbortSignal): Promise<ImageContents> {
    const known = image === DEFAULT_IMAGE ? TURN_IMAGE : this.#images.get(sandbox.imageId);
    if (known) return known;
    const { ok, stdout, complaint } = await runScript(
      sandbox,
      `echo "$PATH"; [ -e ${IMAGE_MARK} ] && echo ${IMAGE_NODE} || echo; compgen -c`,
      {},
      signal,
    );
    if (!ok) throw new RadialError(`the image ${image} cannot run bash (${complaint}); add it`);
    const [path, node, ...programs] = stdout.split("\n");
    const contents = { path, programs: new Set(programs), node: node || undefined };
    this.#images.set(sandbox.imageId, contents);
    return contents;
  }

  /** What must be attached to a sandbox of this image, for it to have the harness. */
  async obtainHarness(
    source: HarnessSource | undefined,
    image: ImageContents,
    progress: (text: string) => void,
    signal: AbortSignal,
  ): Promise<StoredToolchain[]> {
    const toolchain = source && harnessToolchain(source, image, this.runner.platform);
    return toolchain ? [await this.tools.obtain(toolchain, progress, signal)] : [];
  }

  /** Installs harnesses before a turn waits for one, and keeps them for as long as this is open. */
  async keepHarnesses(sources: (HarnessSource | undefined)[]): Promise<void> {
    const { signal } = this.#closed;
    const image = imageFor(this.settings);
    try {
      const contents = await this.#inspect(image);
      await Promise.all(sources.map((one) => this.obtainHarness(one, contents, () => {}, signal)));
    } catch (error) {
      if (!signal.aborted) this.options.log.warn(`${messageOf(error)}. A turn will try again.`);
    }
  }

  /** The image of the repository's devcontainer, or else why there is none. */
  async devcontainerFor(
    checkout: Checkout,
    progress: (text: string) => void,
    signal: AbortSignal,
  ): Promise<Partial<ImageChoice>> {
    const files = await this.filesAt(checkout.trusted, checkout, signal);
    const path = findDevcontainer(files);
    if (!path) return {};
    try {
      const devcontainer = readDevcontainer(files, path);
      const image = await abortable(this.#build(devcontainer, files, checkout, progress), signal);
      const { ignored } = devcontainer;
      const without = ignored.length > 0 ? `, without its ${ignored.join(", ")}` : "";
      return { image, devcontainer, note: `The image is that of ${path}${without}.` };
    } catch (error) {
      signal.throwIfAborted();
      return { note: `${path} is not used: ${messageOf(error)}. The detected tools are.` };
    }
  }

  forgetBuild(image: string): void {
    this.#builds.delete(image);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#stopSweeping();
    this.setups.close();
    const builds = [...this.#builds.values()].map(({ built }) => built);
    await Promise.allSettled([this.tools.close(), ...builds]);
  }

  async #inspect(image: string): Promise<ImageContents> {
    if (image === DEFAULT_IMAGE) return TURN_IMAGE;
    const { signal } = this.#closed;
    const sandbox = await this.runner.acquire({ image, purpose: "check" }, signal);
    return await this.contentsOf(image, sandbox, signal).finally(() => sandbox.destroy());
  }

  async #build(
    devcontainer: Devcontainer,
    files: RepositoryFiles,
    checkout: Checkout,
    progress: (text: string) => void,
  ): Promise<string> {
    const { buildDevcontainer, imageNameFor } = await import("./devcontainer.ts");
    const name = imageNameFor(devcontainer, files);
    const known = this.#builds.get(name);
    if (known && (known.retryAt === Infinity || timeLeft(known.retryAt, BUILD_RETRY_MS) > 0)) {
      return await known.built;
    }
    const { signal } = this.#closed;
    const build = async (): Promise<string> => {
      const { config } = devcontainer;
      const onCluster = this.settings.runner === "kubernetes";
      if (onCluster && (!config.image || Object.keys(config.features).length > 0)) {
        throw new RadialError(
          "a cluster cannot build it; push its image and name it in run.images",
        );
      }
      const image = onCluster ? config.image! : name;
      if (!onCluster) {
        await buildDevcontainer({
          devcontainer,
          image,
          commit: checkout.trusted,
          git: inHistory(checkout, signal),
          env: this.options.env,
          onStart: () => progress(`Building ${devcontainer.path}. This happens once.`),
        }, signal);
      }
      // An image without glibc or bash builds well enough, and fails only here.
      await this.#inspect(image);
      return image;
    };
    const state = { built: build(), retryAt: Infinity };
    this.#builds.set(name, state);
    state.built.catch(() => state.retryAt = Date.now() + BUILD_RETRY_MS);
    return await state.built;
  }
}
