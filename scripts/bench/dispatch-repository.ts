// The repositories that dispatch is measured on, and what a cold start costs on one.
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { output } from "../../rig/child.ts";
import { docker } from "../../rig/docker.ts";
import { git, type GitServer } from "../../rig/git.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";

const FILES_PER_DIRECTORY = 12;
const HISTORY = 100;
const FILES_PER_COMMIT = 3;

export interface Sample {
  url: string;
  /** Another URL with the same contents, of which no daemon has a mirror. */
  twin(): Promise<string>;
}

/** Text that compresses about as source code does, from 0.3 to 10 kB and 3 kB on average. */
function source(seed: number): string {
  let state = seed + 1;
  const next = (bound: number): number => (state = state * 48271 % 0x7fffffff) % bound;
  const name = (): string => `name${next(400).toString(36)}`;
  const line = (): string => `  const ${name()} = await ${name()}.${name()}(${next(100)});\n`;
  return Array.from({ length: Math.round(6 * 1.037 ** next(100)) }, line).join("");
}

export function pathOf(file: number): string {
  const directory = Math.floor(file / FILES_PER_DIRECTORY);
  return `src/part${directory % 40}/module${directory}/file${file}.ts`;
}

export async function createSample(server: GitServer, files: number): Promise<Sample> {
  const { url, path } = await server.createRepository({ VERSION: "0\n" });
  const data = (text: string): string => `data ${text.length}\n${text}\n`;
  let version = 0;
  let twins = 0;

  function commit(changed: number[], first: boolean): string {
    version++;
    return [
      `commit refs/heads/main\ncommitter Rig <rig@example.test> ${version} +0000\n${data("Edit")}`,
      first ? "from refs/heads/main^0\n" : "",
      `M 644 inline VERSION\n${data(`${version}\n`)}`,
      ...changed.map((n) => `M 644 inline ${pathOf(n)}\n${data(`${source(n)}// ${version}\n`)}`),
    ].join("");
  }
  const edit = (): string =>
    commit(Array.from({ length: FILES_PER_COMMIT }, (_, n) => (version * 97 + n) % files), false);
  const add = (input: string): Promise<string> =>
    output(["git", "fast-import", "--quiet", "--depth=0"], { cwd: path, input });

  const all = commit(Array.from({ length: files - 1 }, (_, n) => n), true);
  await add(all + Array.from({ length: HISTORY }, edit).join(""));
  // In one pack, as a forge keeps it, so that a clone does not compress anything again.
  await git(path, "repack", "-a", "-d", "-q", "--window=0");
  return {
    url,
    async twin() {
      const suffix = `-${++twins}.git`;
      await symlink(path, path.replace(/\.git$/, suffix));
      return url.replace(/\.git$/, suffix);
    },
  };
}

/**
 * The baseline. Removing the containers is not timed, though a daemon does it. The clones stay
 * until the run ends, since ext4 makes files slowly for a while after it has deleted many.
 */
export async function timeColdStarts(
  url: string,
  image: string,
  { count, concurrency }: { count: number; concurrency: number } = { count: 1, concurrency: 1 },
): Promise<number> {
  const client = await program("docker", { apt: ["docker.io"] });
  const root = tempDir();
  const names: string[] = [];
  async function worker(): Promise<void> {
    while (names.length < count) {
      const name = `radial-cold-${crypto.randomUUID()}`;
      names.push(name);
      const dir = join(root, name);
      await git(root, "clone", "--quiet", "--depth", "1", url, dir);
      await output([client, "run", "--name", name, "--volume", `${dir}:/work`, image, "true"]);
    }
  }
  try {
    const began = performance.now();
    await Promise.all(Array.from({ length: concurrency }, worker));
    return performance.now() - began;
  } finally {
    await Promise.allSettled(names.map((name) => docker().getContainer(name).remove()));
  }
}
