import { existsSync, realpathSync } from "node:fs";
import { chmod, copyFile, mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import process from "node:process";
import { RadialError } from "../../core/errors.ts";

const NAME = "radial-sidecar";
const ELF_MAGIC = 0x7f454c46;
const ELF_MACHINE_OFFSET = 18;
const ELF_MACHINES: Record<number, string> = { 62: "x64", 183: "arm64" };

export interface SidecarBinary {
  path: string;
  /** As Node names it. */
  arch: string;
}

/** The Linux sidecar that ships with this program, unless one is named. */
export async function findSidecar(
  named: string | undefined = process.env.RADIAL_SIDECAR,
): Promise<SidecarBinary> {
  const home = dirname(realpathSync(process.execPath));
  const places = named ? [named] : [join(home, NAME), join(home, "../lib/radial", NAME)];
  const found = places.find((place) => existsSync(place));
  if (!found) {
    throw new RadialError(
      `there is no sidecar at ${places[0]}; put ${NAME} there, or name it in RADIAL_SIDECAR`,
    );
  }
  const file = await open(found);
  const header = new DataView(new ArrayBuffer(ELF_MACHINE_OFFSET + 2));
  await file.read(new Uint8Array(header.buffer)).catch(() => {}).finally(() => file.close());
  const arch = ELF_MACHINES[header.getUint16(ELF_MACHINE_OFFSET, true)];
  if (header.getUint32(0) !== ELF_MAGIC || !arch) {
    throw new RadialError(`${found} is not a Linux program; use the ${NAME} of this release`);
  }
  return { path: realpathSync(found), arch };
}

/** A copy in the data directory. An engine in a virtual machine cannot mount from /usr or /opt. */
export async function sharedCopy(path: string, dataDir: string): Promise<string> {
  const { size, mtimeMs } = await stat(path);
  const folder = join(dataDir, "sidecar");
  const name = `${size}-${Math.round(mtimeMs)}`;
  const copy = join(folder, name);
  if (existsSync(copy)) return copy;
  await mkdir(folder, { recursive: true });
  const staged = `${copy}.${process.pid}`;
  await copyFile(path, staged);
  await chmod(staged, 0o755);
  await rename(staged, copy);
  const others = (await readdir(folder)).filter((other) => !other.startsWith(name));
  await Promise.all(others.map((other) => rm(join(folder, other), { force: true })));
  return copy;
}

/** Why the sidecar did not start in `image`, going by what the container printed. */
export function explainStartFailure(image: string, printed: string): RadialError {
  const said = printed.trim().split("\n").at(-1)?.slice(0, 300) || "it printed nothing";
  const remedy = /GLIBC_/.test(printed)
    ? "its C library is too old; use an image based on Debian 12 or newer"
    : /no such file|not found|relocating|shared librar/i.test(printed)
    ? "it lacks glibc, as Alpine and scratch images do; use one based on Debian or Ubuntu"
    : /operation not permitted/i.test(printed)
    ? "Docker from Snap runs nothing under no-new-privileges; install it from your distribution"
    : /format error/i.test(printed)
    ? "it is for another architecture; use an image and a sidecar that match the machine"
    : "check that the image runs, and that run.sandbox leaves it enough memory and processes";
  return new RadialError(`the sidecar cannot start in the image ${image} (${said}): ${remedy}`);
}
