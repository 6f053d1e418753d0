import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import { cached, withLock } from "./cache.ts";
import { note, output, run } from "./child.ts";
import { outsideRig } from "./namespace.ts";

/** Where a program comes from when the machine lacks it. */
export interface Source {
  /** Debian packages. */
  apt?: string[];
  /** A conda-forge match spec, such as `gh=2.102`. */
  conda?: string;
  /** The least version to accept from PATH, as `--version` prints it. */
  atLeast?: string;
}

const SOURCES: Record<string, Source> = {
  actionlint: { conda: "actionlint" },
  chromium: { apt: ["chromium"] },
  dockerd: { apt: ["docker.io", "iptables"] },
  "firefox-esr": { apt: ["firefox-esr"] },
  gh: { conda: "gh=2.102", atLeast: "2.80" },
  git: { apt: ["git"] },
  "git-lfs": { apt: ["git-lfs"] },
  gitea: { conda: "gitea=1.25", atLeast: "1.25" },
  ip: { apt: ["iproute2"] },
  nft: { apt: ["nftables"] },
  node: { conda: "nodejs=24", atLeast: "22" },
  ssh: { apt: ["openssh-client"] },
  "ssh-keygen": { apt: ["openssh-client"] },
  sshd: { apt: ["openssh-server"] },
};

/** The full path of a program, which is installed on first use if the machine lacks it. */
export async function program(name: string, source: Source = SOURCES[name] ?? {}): Promise<string> {
  // While another process installs it, a program is there before its libraries are.
  const found = source.apt
    ? await withLock("apt", () => Promise.resolve(findProgram(name)))
    : findProgram(name);
  if (found && await isRecent(found, source.atLeast)) return found;
  if (source.conda) return join(await fromConda(name, source.conda, source.atLeast), "bin", name);
  if (!source.apt) throw new Error(`${name} is not on PATH; install it`);
  await fromApt(name, source.apt);
  const installed = findProgram(name);
  if (!installed) throw new Error(`${source.apt.join(" and ")} did not provide ${name}`);
  return installed;
}

export function findProgram(name: string): string | undefined {
  const directories = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/sbin"];
  return directories.map((directory) => join(directory, name)).find(existsSync);
}

async function isRecent(path: string, atLeast?: string): Promise<boolean> {
  if (!atLeast) return true;
  const version = /\d+(\.\d+)+/.exec((await run([path, "--version"])).stdout)?.[0] ?? "0";
  return version.localeCompare(atLeast, "en", { numeric: true }) >= 0;
}

async function fromConda(name: string, spec: string, atLeast?: string): Promise<string> {
  const directory = await cached(`conda/${spec.replace(/\W+/g, "-")}`, async (directory) => {
    if (!findProgram("micromamba")) {
      const wanted = atLeast ? `${name} ${atLeast} or later` : name;
      throw new Error(`${wanted} is needed: put it on PATH, or install micromamba to fetch it`);
    }
    note(`installing ${spec} from conda-forge`);
    const create = ["micromamba", "create", "--yes", "--prefix", join(directory, "env")];
    await output(outsideRig([...create, "--override-channels", "--channel", "conda-forge", spec]));
  });
  return join(directory, "env");
}

async function fromApt(name: string, packages: string[]): Promise<void> {
  const list = packages.join(" ");
  if (!findProgram("apt-get") || process.getuid?.() !== 0) {
    throw new Error(`${name} is needed: install it (on Debian, \`apt-get install ${list}\`)`);
  }
  if (process.stdin.isTTY && !confirm(`The rig needs ${name}. Install Debian's ${list}?`)) {
    throw new Error(`${name} is needed: install it and run this again`);
  }
  await withLock("apt", async () => {
    if (findProgram(name)) return;
    note(`installing ${list} from Debian`);
    const apt = ["apt-get", "--yes", "--option", "DPkg::Lock::Timeout=600"];
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    // An unrelated source may be unreachable; the install says so if it matters.
    await run(outsideRig([...apt, "update"]), { env });
    await output(outsideRig([...apt, "install", "--no-install-recommends", ...packages]), { env });
  });
}
