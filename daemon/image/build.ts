import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type Dockerode from "dockerode";
import { RadialError } from "../../core/errors.ts";
import { authorityBundle } from "../../core/network/trust.ts";
import { scratchDirectory } from "../remove-tree.ts";
import dockerfile from "./Dockerfile" with { type: "text" };
import { LOCAL_BASE_RECIPE, makeLocalBase } from "./local-base.ts";
import { buildNetwork } from "./network.ts";
import provision from "./provision.sh" with { type: "text" };

const PUBLIC_BASE = "node:24-bookworm-slim";
const LOCAL_BASE = { repo: "radial-base", tag: contentTag(LOCAL_BASE_RECIPE) };

/** The turn image's name. Its tag changes whenever the recipe does. */
export const DEFAULT_IMAGE: string = `radial-turn:${contentTag(dockerfile + LOCAL_BASE_RECIPE)}`;

export interface BuildOptions {
  /** The name to give the image. Default: `DEFAULT_IMAGE`. */
  tag?: string;
  /** The Debian image with Node to pull, or `"local"` to make one without asking a registry. */
  base?: string;
  /** Where to keep a locally made base, so that another engine can import it. */
  cacheDir?: string;
  signal?: AbortSignal;
}

type OnProgress = (line: string) => void;

interface EngineEvent {
  stream?: string;
  status?: string;
  progress?: string;
  error?: string;
}

/** Builds the turn image and returns its name. A base that cannot be pulled is made locally. */
export async function buildImage(
  docker: Dockerode,
  options: BuildOptions = {},
  onProgress: OnProgress = () => {},
): Promise<string> {
  const { tag = DEFAULT_IMAGE, base = PUBLIC_BASE, signal } = options;
  await using context = await scratchDirectory(join(tmpdir(), "radial-image-"));
  const from = base !== "local" && await pull(docker, base, onProgress, signal)
    ? base
    : await importLocalBase(docker, options.cacheDir ?? context.path, onProgress, signal);
  await writeFile(join(context.path, "Dockerfile"), dockerfile);
  await writeFile(join(context.path, "provision.sh"), provision, { mode: 0o644 });
  await writeFile(join(context.path, "authorities.pem"), authorityBundle(), { mode: 0o644 });
  const desktop = /docker desktop/i.test((await docker.info()).OperatingSystem ?? "");
  const { buildargs, networkmode } = buildNetwork(desktop);
  const build = await docker.buildImage(
    { context: context.path, src: ["Dockerfile", "provision.sh", "authorities.pem"] },
    {
      t: tag,
      buildargs: { ...buildargs, BASE: from },
      ...networkmode && { networkmode },
      forcerm: true,
      abortSignal: signal,
    },
  );
  await follow(docker, build, onProgress);
  return tag;
}

/** Whether the engine has `image` afterwards. */
async function pull(
  docker: Dockerode,
  image: string,
  onProgress: OnProgress,
  signal?: AbortSignal,
): Promise<boolean> {
  try {
    await follow(docker, await docker.pull(image, { abortSignal: signal }), onProgress);
    return true;
  } catch (error) {
    signal?.throwIfAborted();
    onProgress(`Could not pull ${image}: ${(error as Error).message.trim()}`);
    if (buildNetwork(false).buildargs.HTTPS_PROXY) {
      onProgress("The engine pulls with its own proxy settings and authorities, not this shell's");
    }
    return hasImage(docker, image);
  }
}

async function importLocalBase(
  docker: Dockerode,
  directory: string,
  onProgress: OnProgress,
  signal?: AbortSignal,
): Promise<string> {
  const name = `${LOCAL_BASE.repo}:${LOCAL_BASE.tag}`;
  if (await hasImage(docker, name)) return name;
  const tarball = join(directory, `base-${LOCAL_BASE.tag}.tar`);
  if (!existsSync(tarball)) {
    onProgress("Making the base image on this machine, which takes a few minutes");
    await mkdir(directory, { recursive: true });
    await makeLocalBase(tarball, onProgress, signal);
  }
  onProgress(`Importing ${name}`);
  const options = { ...LOCAL_BASE, abortSignal: signal };
  await follow(docker, await docker.importImage(createReadStream(tarball), options), onProgress);
  return name;
}

export async function hasImage(docker: Dockerode, reference: string): Promise<boolean> {
  return (await docker.listImages({ filters: { reference: [reference] } })).length > 0;
}

/** The engine answers 200 first and reports a failure as one of the events that follow. */
function follow(
  docker: Dockerode,
  stream: NodeJS.ReadableStream,
  onProgress: OnProgress,
): Promise<void> {
  return new Promise((resolve, reject) => {
    docker.modem.followProgress(
      stream,
      (error: Error | null) => error ? reject(error) : resolve(),
      (event: EngineEvent) => {
        if (event.error) {
          const cause = event.error.trim();
          reject(new RadialError(`the engine could not make the image: ${cause}; see its output`));
        }
        const text = (event.stream ?? (event.progress ? "" : event.status))?.trimEnd();
        if (text) text.split("\n").forEach((line) => onProgress(line));
      },
    );
  });
}

function contentTag(content: string): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 12);
}
